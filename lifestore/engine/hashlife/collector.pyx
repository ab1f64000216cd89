# cython: boundscheck=False, wraparound=False, cdivision=True
"""Shrinks a forest at the memory cap: marks what is most worth keeping, and slides it down over the rest.

A result is worth more the younger it is, and radix times more for each level: it costs radix³ times as
much to compute, and its trees take only radix² times the room.
"""

from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memchr, memmove

from lifestore.tree.forests.forest cimport KNOWN, OVERLAID, OVERLAY, UNKNOWN, Forest
from lifestore.tree.forests.table cimport Cursor, Marks, Table, leading_zeros, popcount, record, truncate

cdef enum:
    GRADES_PER_DOUBLING = 4
    MAX_LEVEL_BONUS = 12 * GRADES_PER_DOUBLING  # Or a deep tree would keep nothing of its low levels.
    GRADES = 32 * GRADES_PER_DOUBLING + MAX_LEVEL_BONUS + 1
    NEVER = 255


cdef inline bint is_marked(const Marks *marks, uint32_t id) noexcept:
    return marks.bits[id >> 6] >> (id & 63) & 1


cdef inline uint32_t rank(const Marks *marks, uint32_t id) noexcept:
    # The id that a marked record has once the others are gone.
    cdef uint64_t below = marks.bits[id >> 6] & ((<uint64_t>1 << (id & 63)) - 1)
    return marks.ranks[id >> 6] + popcount(below)


cdef int open_marks(Marks *marks, uint32_t count) except -1:
    marks.bits = <uint64_t *>PyMem_Calloc(count // 64 + 1, 8)
    marks.ranks = <uint32_t *>PyMem_Calloc(count // 64 + 1, 4)
    if not marks.bits or not marks.ranks:
        raise MemoryError
    marks.bits[0] = 1
    return 0


cdef uint32_t count_marks(Marks *marks, uint32_t count) noexcept:
    cdef uint32_t total = 0, word
    for word in range(count // 64 + 1):
        marks.ranks[word] = total
        total += popcount(marks.bits[word])
    return total


cdef class Collection:
    cdef Forest forest
    cdef Marks leaves, nodes
    cdef uint8_t *grades
    cdef int children
    cdef readonly size_t kept

    def __cinit__(self, Forest forest not None):
        self.forest = forest
        self.children = forest.radix * forest.radix
        forest.forget_hashes()
        open_marks(&self.leaves, forest.leaves.used)
        open_marks(&self.nodes, forest.nodes.used)

    def __dealloc__(self):
        PyMem_Free(self.leaves.bits)
        PyMem_Free(self.leaves.ranks)
        PyMem_Free(self.nodes.bits)
        PyMem_Free(self.nodes.ranks)
        PyMem_Free(self.grades)

    cdef inline uint32_t *node(self, uint32_t id) noexcept:
        return record(&self.forest.nodes, id, self.children + 2)

    cdef inline int level_of(self, uint32_t id) noexcept:
        # That of the cells which a record stands for.
        cdef uint32_t word = self.node(id)[self.children]
        return word - OVERLAY - 1 if word >= OVERLAY else word

    cdef inline Marks *marks_at(self, int level) noexcept:
        return &self.leaves if level == self.forest.leaf_level else &self.nodes

    cdef void mark(self, uint32_t id, int level) noexcept:
        if id & OVERLAID:
            id, level = id ^ OVERLAID, level + 1
        cdef Marks *marks = self.marks_at(level)
        cdef int i
        if is_marked(marks, id):
            return
        marks.bits[id >> 6] |= <uint64_t>1 << (id & 63)
        if marks == &self.leaves:
            self.kept += 4 * self.forest.leaves.stride
            return
        self.kept += 4 * self.children + 8
        for i in range(self.children):
            self.mark(self.node(id)[i], level - 1)

    cdef void mark_with_result(self, uint32_t id) noexcept:
        cdef int level = self.level_of(id)
        self.mark(id, self.node(id)[self.children] % OVERLAY)
        if self.node(id)[self.children + 1] >= KNOWN:
            self.mark(self.node(id)[self.children + 1] - KNOWN, level - 1)

    cdef void mark_partial_results(self, size_t budget, set nodes, set tags):
        cdef uint32_t *entry
        cdef uint32_t n
        for n in range(self.forest.partials.used - 1, 0, -1):
            entry = record(&self.forest.partials, n, 3)
            if entry[2] >= KNOWN and is_marked(&self.nodes, entry[0]):
                if self.kept < budget or (entry[0] in nodes and entry[1] in tags):
                    self.mark(entry[2] - KNOWN, self.level_of(entry[0]) - 1)

    def keep_tree(self, uint32_t id, int level):
        self.mark(id, level)

    def keep_results(self, ids, tags):
        for id in ids:
            self.mark_with_result(id)
        self.mark_partial_results(0, set(ids), set(tags))

    def keep_best(self, size_t budget):
        cdef uint32_t id, used = self.forest.nodes.used
        cdef int level, grade, magnitude, bonus = 6 if self.forest.radix == 3 else 4  # 4·log₂ of the radix
        cdef uint64_t age
        cdef uint8_t *found
        cdef size_t for_nodes = budget - budget // 8
        self.grades = <uint8_t *>PyMem_Calloc(used, 1)
        if not self.grades:
            raise MemoryError
        for id in range(used):
            level, age = self.level_of(id), used - id + 4096
            magnitude = 63 - leading_zeros(age)
            grade = GRADES_PER_DOUBLING * magnitude + (age >> (magnitude - 2) & 3)
            self.grades[id] = grade + max(0, MAX_LEVEL_BONUS - bonus * (level - 1 - self.forest.leaf_level)) if level else NEVER
        for grade in range(GRADES):
            found = self.grades
            while self.kept < for_nodes and (found := <uint8_t *>memchr(found, grade, self.grades + used - found)):
                self.mark_with_result(found - self.grades)
                found += 1
        self.mark_partial_results(budget, set(), set())

    cdef inline uint32_t moved_result(self, uint32_t state, int level) noexcept:
        cdef uint32_t flag = state - KNOWN & OVERLAID, id = state - KNOWN ^ flag
        cdef Marks *marks = &self.nodes if flag else self.marks_at(level)
        return (rank(marks, id) | flag) + KNOWN if state >= KNOWN and is_marked(marks, id) else UNKNOWN

    def sweep(self):
        cdef Forest forest = self.forest
        cdef uint32_t leaves = count_marks(&self.leaves, forest.leaves.used)
        cdef uint32_t nodes = count_marks(&self.nodes, forest.nodes.used), partials = 1, id, result
        cdef uint32_t *entry
        cdef int i, level, stride = forest.leaves.stride

        for id in range(1, forest.partials.used):
            entry = record(&forest.partials, id, 3)
            if entry[0] and is_marked(&self.nodes, entry[0]):
                if result := self.moved_result(entry[2], self.level_of(entry[0]) - 1):
                    entry[0], entry[2] = rank(&self.nodes, entry[0]), result
                    memmove(record(&forest.partials, partials, 3), entry, 12)
                    partials += 1
        for id in range(1, forest.nodes.used):
            if is_marked(&self.nodes, id):
                entry = self.node(id)
                level = entry[self.children] % OVERLAY
                for i in range(self.children):
                    entry[i] = rank(self.marks_at(level - 1), entry[i])
                entry[self.children + 1] = self.moved_result(entry[self.children + 1], self.level_of(id) - 1)
                memmove(self.node(rank(&self.nodes, id)), entry, 4 * self.children + 8)
        for id in range(1, forest.leaves.used):
            if is_marked(&self.leaves, id):
                entry = record(&forest.leaves, id, stride)
                memmove(record(&forest.leaves, rank(&self.leaves, id), stride), entry, 4 * stride)

        truncate(&forest.leaves, leaves)
        truncate(&forest.nodes, nodes)
        truncate(&forest.partials, partials)
        forest.leaf_cursor = forest.node_cursor = forest.partial_cursor = Cursor(0, 0)
        forest.collections += 1
        for key, (old, level, generation) in list(forest.landmarks.items()):
            if (new := self.new_id(old, level)) is None:
                del forest.landmarks[key]
            else:
                forest.landmarks[key] = new, level, generation

    def new_id(self, uint32_t id, int level):
        cdef uint32_t state = self.moved_result(id + KNOWN, level)
        return state - KNOWN if state else None
