from libc.stdint cimport int64_t, uint16_t

from lifestore.tree.node cimport Node

cdef struct Square:
    int64_t x, y            # Square (0, 0) covers the cells from −16 to 31.
    uint16_t tiles[9][16]

cdef class Squares:
    cdef Square *items
    cdef size_t count, room

    cdef Square *add(self, int64_t x, int64_t y) except NULL
    cdef bint gather(self, Node node, int64_t x, int64_t y, int64_t side, size_t most) except -1
    cpdef Node root(self)

cpdef Squares squares_of(Node root, size_t most)
