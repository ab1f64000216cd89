from libc.stdint cimport uint32_t, uint64_t

# An entry's number is one more than its place, so that 0 can stand for an empty child.

cdef struct Square:
    char tiles[288]
    uint64_t population

cdef struct Parent:
    uint32_t parts[9]  # By number.
    uint64_t population

cdef class ByHash:
    cdef char *entries
    cdef uint32_t *slots
    cdef size_t entry_size, count, room
    cdef int shift

    cdef char *key(self, uint32_t number) noexcept
    cdef void *find(self, const char *digest, uint64_t tag) noexcept
    cdef void *add(self, const char *digest, uint64_t tag) except NULL
    cdef int grow(self, size_t room) except -1
    cdef void index(self, size_t entry) noexcept
    cdef int trim(self) except -1
    cdef int resize(self, size_t room) except -1

cdef class Bodies:
    cdef ByHash squares, nodes
    cdef dict big_populations

    cdef uint32_t put_square(self, const char *digest, const char *tiles, uint64_t population) except 0
    cdef uint32_t put_node(self, int level, const char *digest, const uint32_t *parts, object population) except 0
    cdef uint32_t number(self, int level, bytes digest) except 0
    cdef const Square *square(self, uint32_t number) noexcept
    cdef const Parent *parent(self, uint32_t number) noexcept
    cdef object population(self, int level, uint32_t number)
    cdef tuple read(self, int level, bytes digest)
    cdef int seal(self) except -1
