# cython: boundscheck=False, wraparound=False, cdivision=True
"""The engine's trees: interned leaves and nodes of one radix, named by 32-bit ids.

A node of level n has side 16·radixⁿ, and id 0 is empty at every level. A square is level 1. At radix 3
the leaves are tiles; at radix 2 they are whole squares, as a tile is too small a step for the kernel.
A 9-ary forest also trades trees with the store, and hashes a node only when asked to.
"""

from cpython.exc cimport PyErr_CheckSignals
from libc.string cimport memcpy, memset

from lifestore.tree.forests.table cimport add, close_table, find, footprint, is_blank, open_table, record, truncate
from lifestore.tree.node cimport hash_body, make_key, make_record

from lifestore.tree.node import EMPTY_HASH, count_cells

cdef uint64_t BIG = <uint64_t>1 << 60  # Populations from here up are Python ints.


cdef class Forest:
    def __cinit__(self, int radix, poll=None):
        if radix not in (2, 3):
            raise ValueError("the radix is 2 or 3")
        self.radix, self.leaf_level = radix, 3 - radix
        self.small_levels = 34 if radix == 3 else 56
        self.poll = poll
        self.big_populations, self.landmarks = {}, {}
        open_table(&self.leaves, 8 << 2 * self.leaf_level, 8 << 2 * self.leaf_level)
        open_table(&self.nodes, radix * radix + 1, radix * radix + 2)
        open_table(&self.partials, 2, 3)
        open_table(&self.digests, 2, sizeof(Digest) // 4)
        open_table(&self.loaded, 9, 10)

    def __dealloc__(self):
        close_table(&self.leaves)
        close_table(&self.nodes)
        close_table(&self.partials)
        close_table(&self.digests)
        close_table(&self.loaded)

    @property
    def memory(self):
        return (
            footprint(&self.leaves) + footprint(&self.nodes) + footprint(&self.partials)
            + footprint(&self.digests) + footprint(&self.loaded) + 200 * len(self.big_populations)
        )

    @property
    def size(self):
        return <size_t>self.leaves.used + self.nodes.used

    @property
    def index_memory(self):
        return 4 * (<size_t>self.leaves.mask + self.nodes.mask + self.partials.mask)

    def side(self, int level):
        return 16 * <object>self.radix ** <object>level

    def corner(self, int level):
        if self.radix == 3:
            return (8 - self.side(level) // 2,) * 2
        return -(self.side(level) // 2), 1 - self.side(level) // 2

    cdef int tick(self) except -1:
        self.ticks += 1
        if self.ticks % 8192 == 0:
            PyErr_CheckSignals()
            if self.poll is not None:
                self.poll()
        return 0

    cdef uint32_t add_square(self, const uint32_t *tiles) except? 0:
        cdef uint32_t leaves[9]
        cdef int i, words = self.leaves.key_words
        for i in range(9 if self.radix == 3 else 1):
            leaves[i] = 0 if is_blank(tiles + 8 * i, words) else add(&self.leaves, &self.leaf_cursor, tiles + 8 * i)
        return self.add_node(1, leaves) if self.radix == 3 else leaves[0]

    cdef const uint32_t *tile(self, uint32_t square, int index) noexcept:
        if self.radix == 3:
            return record(&self.leaves, record(&self.nodes, square, 11)[index], 8)
        return record(&self.leaves, square, 32) + 8 * index

    cdef uint32_t add_node(self, int level, const uint32_t *children) except? 0:
        cdef uint32_t key[10]
        cdef int count = self.radix * self.radix
        if is_blank(children, count):
            return 0
        memcpy(key, children, 4 * count)
        key[count] = level
        return add(&self.nodes, &self.node_cursor, key)

    def join(self, int level, parts):
        cdef uint32_t words[72]
        cdef int i
        if len(parts) != self.radix * self.radix:
            raise ValueError("a node has radix × radix parts")
        for i in range(len(parts)):
            if level > 1:
                words[i] = parts[i]
            elif len(parts[i]) == 32:
                memcpy(words + 8 * i, <const char *><bytes?>parts[i], 32)
            else:
                raise ValueError("a tile is 32 bytes")
        return self.add_node(level, words) if level > 1 else self.add_square(words)

    def parts(self, uint32_t id, int level):
        if id >= (self.nodes.used if level > self.leaf_level else self.leaves.used):
            raise IndexError(id)
        cdef int i, count = self.radix * self.radix
        if level > 1:
            return [record(&self.nodes, id, count + 2)[i] for i in range(count)]
        return [(<const char *>self.tile(id, i))[:32] for i in range(count)]

    cpdef uint32_t load(self, Node node) except? 0:
        cdef uint32_t key[9]
        cdef uint32_t words[72]
        cdef uint32_t id, entry
        cdef int i
        memcpy(key, <const char *>node.hash, 32)
        if is_blank(key, 8):
            return 0
        key[8] = node.level
        if entry := find(&self.loaded, key):
            return record(&self.loaded, entry, 10)[9]
        self.tick()
        cdef bytes body = node.fetch_body()
        if node.level == 1:
            memcpy(words, <const char *>body, 288)
            id = self.add_square(words)
        else:
            for i in range(9):
                words[i] = self.load(node.child(body, i))
            id = self.add_node(node.level, words)
        entry = add(&self.loaded, &self.loaded_cursor, key)
        record(&self.loaded, entry, 10)[9] = id
        self.remember(id, node.level, node.hash, node.population)
        return id

    cdef Digest *remember(self, uint32_t id, int level, bytes hash, object population) except NULL:
        cdef uint32_t[2] key = [id, level]
        cdef uint32_t entry = add(&self.digests, &self.digest_cursor, key)
        cdef Digest *digest = <Digest *>record(&self.digests, entry, self.digests.stride)
        memcpy(digest.hash, <const char *>hash, 32)
        if population >= BIG:
            self.big_populations[id] = population
            digest.population = BIG
        else:
            digest.population = population
        return digest

    cdef object population_of(self, const Digest *digest):
        return self.big_populations[digest.id] if digest.population == BIG else digest.population

    cdef bytes body(self, uint32_t id, int level):
        cdef char joined[288]
        cdef uint32_t child
        cdef int i
        memset(joined, 0, 288)
        for i in range(9):
            if level == 1:
                memcpy(joined + 32 * i, self.tile(id, i), 32)
            elif child := record(&self.nodes, id, 11)[i]:
                memcpy(joined + 32 * i, self.digest(child, level - 1).hash, 32)
        return joined[:288]

    cdef Digest *digest(self, uint32_t id, int level) except NULL:
        # Good until the next call, which may move the table.
        cdef uint32_t[2] key = [id, level]
        cdef uint32_t child, entry = find(&self.digests, key)
        cdef int i
        if entry:
            return <Digest *>record(&self.digests, entry, self.digests.stride)
        self.tick()
        cdef bytes body = self.body(id, level)
        population = count_cells(body) if level == 1 else 0
        for i in range(9 if level > 1 else 0):
            if child := record(&self.nodes, id, 11)[i]:
                population += self.population_of(self.digest(child, level - 1))
        return self.remember(id, level, hash_body(body), population)

    def hash(self, uint32_t id, int level):
        if self.radix != 3:
            raise TypeError("only 9-ary nodes have hashes")
        return self.digest(id, level).hash[:32] if id else EMPTY_HASH

    def gather(self, uint32_t id, int level, is_stored, dict records not None):
        digest = self.hash(id, level)
        if id:
            self.gather_into(id, level, is_stored, records, set())
        return digest

    cdef int gather_into(self, uint32_t id, int level, object is_stored, dict records, set stored) except -1:
        cdef bytes key = make_key(level, self.digest(id, level).hash)
        cdef uint32_t child
        cdef int i
        if key in records or key in stored:
            return 0
        if is_stored is not None and is_stored(key):
            stored.add(key)
            return 0
        self.tick()
        for i in range(9 if level > 1 else 0):
            if child := record(&self.nodes, id, 11)[i]:
                self.gather_into(child, level - 1, is_stored, records, stored)
        cdef bytes body = self.body(id, level)
        records[key] = make_record(key, body, self.population_of(self.digest(id, level)))
        return 0

    def forget_partial_results(self):
        close_table(&self.partials)
        open_table(&self.partials, 2, 3)
        self.partial_cursor = Cursor(0, 0)

    cpdef forget_hashes(self):
        close_table(&self.digests)
        close_table(&self.loaded)
        open_table(&self.digests, 2, sizeof(Digest) // 4)
        open_table(&self.loaded, 9, 10)
        self.digest_cursor = self.loaded_cursor = Cursor(0, 0)
        self.big_populations.clear()
