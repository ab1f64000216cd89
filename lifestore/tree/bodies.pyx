# cython: boundscheck=False, wraparound=False, cdivision=True
"""Values by a node's hash, in two blocks of memory. A dict would make several objects for each node."""

from os import urandom

cimport cython
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memcmp, memcpy, memset

cdef struct Key:
    char digest[32]
    uint64_t tag

cdef uint64_t BIG = <uint64_t>1 << 63  # Populations from here up are Python ints.
cdef uint64_t salt = int.from_bytes(urandom(8), "little") | 1  # So that no pattern can be built to crowd a slot.


cdef inline size_t first_slot(const char *digest, uint64_t tag, int shift) noexcept:
    cdef uint64_t word
    memcpy(&word, digest, 8)
    return (word + tag) * salt >> shift


@cython.final
cdef class ByHash:
    """The tag tells apart the levels at which one hash may occur. It is not for tiles, which are not hashed."""

    def __cinit__(self, size_t value_size, size_t room=8):
        self.entry_size = sizeof(Key) + value_size
        self.grow(room)

    def __dealloc__(self):
        free(self.entries)
        free(self.slots)

    cdef char *key(self, uint32_t number) noexcept:
        return self.entries + (number - 1) * self.entry_size

    cdef void *find(self, const char *digest, uint64_t tag) noexcept:
        cdef size_t slot = first_slot(digest, tag, self.shift), mask = <size_t>-1 >> self.shift
        cdef Key *key
        while self.slots[slot]:
            key = <Key *>self.key(self.slots[slot])
            if key.tag == tag and memcmp(key.digest, digest, 32) == 0:
                return key + 1
            slot = slot + 1 & mask
        return NULL

    cdef void *add(self, const char *digest, uint64_t tag) except NULL:
        # The value is to be filled in before the next is added, which may move it.
        if self.count == self.room:
            self.grow(2 * self.room + 8)
        cdef Key *key = <Key *>(self.entries + self.count * self.entry_size)
        memcpy(key.digest, digest, 32)
        key.tag = tag
        self.index(self.count)
        self.count += 1
        return key + 1

    cdef void index(self, size_t entry) noexcept:
        cdef const Key *key = <Key *>(self.entries + entry * self.entry_size)
        cdef size_t slot = first_slot(key.digest, key.tag, self.shift), mask = <size_t>-1 >> self.shift
        while self.slots[slot]:
            slot = slot + 1 & mask
        self.slots[slot] = entry + 1

    cdef int resize(self, size_t room) except -1:
        cdef char *entries = <char *>realloc(self.entries, room * self.entry_size + 1)
        if not entries:
            raise MemoryError
        self.entries, self.room = entries, room
        return 0

    cdef int trim(self) except -1:
        # A block of the size that was asked for can serve the next state, with no fresh pages.
        return self.resize(self.count) if self.room > self.count * 9 // 8 else 0

    cdef int grow(self, size_t room) except -1:
        cdef int bits = 4
        while <size_t>1 << bits < 2 * room:
            bits += 1
        cdef size_t entry
        cdef uint32_t *slots = <uint32_t *>calloc(<size_t>1 << bits, sizeof(uint32_t))
        if not slots:
            raise MemoryError
        free(self.slots)
        self.slots, self.shift = slots, 64 - bits
        for entry in range(self.count):
            self.index(entry)
        return self.resize(room)


@cython.final
cdef class Bodies:
    def __cinit__(self, size_t squares, size_t nodes):
        self.squares = ByHash(sizeof(Square), squares + squares // 16)
        self.nodes, self.big_populations = ByHash(sizeof(Parent), nodes + nodes // 16), {}

    cdef uint32_t put_square(self, const char *digest, const char *tiles, uint64_t population) except 0:
        cdef Square *square = <Square *>self.squares.add(digest, 1)
        memcpy(square.tiles, tiles, 288)
        square.population = population
        return self.squares.count

    cdef uint32_t put_node(self, int level, const char *digest, const uint32_t *parts, object population) except 0:
        cdef bint is_big = population >= BIG
        if is_big:
            self.big_populations[self.nodes.count + 1] = population
        cdef Parent *node = <Parent *>self.nodes.add(digest, level)
        memcpy(node.parts, parts, sizeof(node.parts))
        node.population = BIG if is_big else <uint64_t>population
        return self.nodes.count

    cdef int seal(self) except -1:
        return self.squares.trim() or self.nodes.trim()

    cdef uint32_t number(self, int level, bytes digest) except 0:
        cdef ByHash table = self.squares if level == 1 else self.nodes
        cdef const char *found = <char *>table.find(digest, level)
        if not found:
            raise KeyError(digest)
        return (found - table.entries) // table.entry_size + 1

    cdef const Square *square(self, uint32_t number) noexcept:
        return <Square *>(self.squares.key(number) + sizeof(Key))

    cdef const Parent *parent(self, uint32_t number) noexcept:
        return <Parent *>(self.nodes.key(number) + sizeof(Key))

    cdef object population(self, int level, uint32_t number):
        cdef uint64_t small = self.square(number).population if level == 1 else self.parent(number).population
        return self.big_populations[number] if small == BIG else small

    cdef tuple read(self, int level, bytes digest):
        cdef uint32_t number = self.number(level, digest)
        if level == 1:
            return self.square(number).tiles[:288], self.population(level, number)
        cdef const Parent *node = self.parent(number)
        cdef ByHash below = self.squares if level == 2 else self.nodes
        cdef char body[288]
        cdef int i
        memset(body, 0, 288)
        for i in range(9):
            if node.parts[i]:
                memcpy(body + 32 * i, below.key(node.parts[i]), 32)
        return body[:288], self.population(level, number)

    @property
    def memory(self):
        return self.squares.room * self.squares.entry_size + self.nodes.room * self.nodes.entry_size
