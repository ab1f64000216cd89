# cython: boundscheck=False, wraparound=False, cdivision=True
"""Between a forest of states, whose cells are bytes, and the nine planes of tree/planes.py in a quadtree of bits."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from lifestore.tree.forests.forest cimport Forest
from lifestore.tree.forests.table cimport Cursor, Table, add, close_table, find, is_blank, open_table, record

cdef enum:
    LOWEST = 3
    PLANES = 9

cdef uint64_t ONES = 0x0101010101010101ULL

LOWEST_LEVEL = LOWEST


cdef inline uint64_t spread(uint64_t bits) noexcept:
    # Each of eight bits as a byte.
    return ((bits * ONES & 0x8040201008040201ULL) + 0x7F * ONES) >> 7 & ONES


cdef inline uint8_t gathered(uint64_t cells) noexcept:
    # The lowest bit of each byte.
    return (cells & ONES) * 0x0102040810204080ULL >> 56


cdef inline int first_byte(int quarter, int part) noexcept:
    # In a square of bits, of the 8×8 cells in a quarter of one of its tiles. Its rows are two bytes apart.
    return 32 * quarter + 16 * (part >> 1) + (part & 1)


cdef class Walk:
    cdef Forest bits, states
    cdef Table done
    cdef Cursor cursor

    def __cinit__(self, Forest bits not None, Forest states not None, int key_words, int stride):
        self.bits, self.states = bits, states
        open_table(&self.done, key_words, stride)

    def __dealloc__(self):
        close_table(&self.done)

    cdef uint32_t zip_square(self, const uint32_t *planes) except? 0:
        cdef uint64_t rows[8]
        cdef uint32_t leaves[4]
        cdef uint32_t quarters[4]
        cdef const uint8_t *square
        cdef int quarter, part, plane, row
        for quarter in range(4):
            for part in range(4):
                memset(rows, 0, 64)
                for plane in range(PLANES):
                    if planes[plane]:
                        square = <const uint8_t *>record(&self.bits.leaves, planes[plane], 32) + first_byte(quarter, part)
                        for row in range(8):
                            rows[row] += spread(square[2 * row]) << max(plane - 1, 0)
                leaves[part] = self.states.add_square(<uint32_t *>rows)
            quarters[quarter] = self.states.add_node(2, leaves)
        return self.states.add_node(LOWEST, quarters)

    cdef uint32_t zip(self, const uint32_t *planes, int level) except? 0:
        cdef uint32_t key[PLANES + 2]
        cdef uint32_t parts[PLANES]
        cdef uint32_t children[4]
        cdef uint32_t entry, id
        cdef int quarter, plane
        if not planes[0]:
            return 0
        memcpy(key, planes, 4 * PLANES)
        key[PLANES] = key[PLANES + 1] = level  # A key of ten words would be hashed as a node.
        if entry := find(&self.done, key):
            return record(&self.done, entry, PLANES + 3)[PLANES + 2]
        self.states.tick()
        if level == LOWEST:
            id = self.zip_square(planes)
        else:
            for quarter in range(4):
                for plane in range(PLANES):
                    parts[plane] = record(&self.bits.nodes, planes[plane], 6)[quarter]
                children[quarter] = self.zip(parts, level - 1)
            id = self.states.add_node(level, children)
        entry = add(&self.done, &self.cursor, key)
        record(&self.done, entry, PLANES + 3)[PLANES + 2] = id
        return id

    cdef int unzip_square(self, uint32_t id, uint32_t *planes) except -1:
        cdef uint8_t squares[PLANES][128]
        cdef uint64_t cells, live
        cdef uint32_t leaf
        cdef int quarter, part, plane, row, place
        memset(squares, 0, sizeof(squares))
        for quarter in range(4):
            for part in range(4):
                leaf = record(&self.states.nodes, record(&self.states.nodes, id, 6)[quarter], 6)[part]
                for row in range(8 if leaf else 0):
                    memcpy(&cells, record(&self.states.leaves, leaf, 16) + 2 * row, 8)
                    live, place = ((cells & 0x7F * ONES) + 0x7F * ONES | cells) >> 7 & ONES, first_byte(quarter, part) + 2 * row
                    squares[0][place] = gathered(live)
                    for plane in range(1, PLANES):
                        squares[plane][place] = gathered(cells - live >> plane - 1)
        for plane in range(PLANES):
            planes[plane] = self.bits.add_square(<uint32_t *>squares[plane])
        return 0

    cdef int unzip(self, uint32_t id, int level, uint32_t *planes) except -1:
        cdef uint32_t[2] key = [id, level]
        cdef uint32_t parts[4][PLANES]
        cdef uint32_t children[4]
        cdef uint32_t entry = find(&self.done, key) if id else 0
        cdef int quarter, plane
        if entry or not id:
            memcpy(planes, record(&self.done, entry, 2 + PLANES) + 2, 4 * PLANES)
            return 0
        self.bits.tick()
        if level == LOWEST:
            self.unzip_square(id, planes)
        else:
            for quarter in range(4):
                self.unzip(record(&self.states.nodes, id, 6)[quarter], level - 1, parts[quarter])
            for plane in range(PLANES):
                for quarter in range(4):
                    children[quarter] = parts[quarter][plane]
                planes[plane] = self.bits.add_node(level - LOWEST + 1, children)
        entry = add(&self.done, &self.cursor, key)
        memcpy(record(&self.done, entry, 2 + PLANES) + 2, planes, 4 * PLANES)
        return 0


cdef class Copying:
    cdef Forest source, target
    cdef Table done
    cdef Cursor cursor

    def __cinit__(self, Forest source not None, Forest target not None):
        self.source, self.target = source, target
        open_table(&self.done, 2, 3)

    def __dealloc__(self):
        close_table(&self.done)

    cdef uint32_t copy(self, uint32_t id, int level) except? 0:
        cdef uint32_t[2] key = [id, level]
        cdef uint32_t children[4]
        cdef uint32_t entry
        cdef int quarter
        if level == 1 or not id:
            return self.target.add_square(record(&self.source.leaves, id, 16))
        if entry := find(&self.done, key):
            return record(&self.done, entry, 3)[2]
        self.target.tick()
        for quarter in range(4):
            children[quarter] = self.copy(record(&self.source.nodes, id, 6)[quarter], level - 1)
        id = self.target.add_node(level, children)
        entry = add(&self.done, &self.cursor, key)
        record(&self.done, entry, 3)[2] = id
        return id


cdef int check(Forest bits, Forest states, int level) except -1:
    if bits.radix != 2 or bits.has_states or not states.has_states or level < LOWEST:
        raise ValueError("zipping is between a quadtree of bits and one of states")
    return 0


def zip_planes(Forest bits not None, planes, int level, Forest target not None):
    cdef uint32_t[PLANES] ids = planes
    check(bits, target, level)
    return Walk(bits, target, PLANES + 2, PLANES + 3).zip(ids, level)


def unzip_planes(Forest source not None, uint32_t id, int level, Forest bits not None):
    cdef uint32_t[PLANES] planes
    check(bits, source, level)
    Walk(bits, source, 2, 2 + PLANES).unzip(id, level, planes)
    return planes


def copy_tree(Forest source not None, uint32_t id, int level, Forest target not None):
    if not (source.has_states and target.has_states) or source is target:
        raise ValueError("copying is between two forests of states")
    return Copying(source, target).copy(id, level)
