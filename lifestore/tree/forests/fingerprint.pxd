from libc.stdint cimport int64_t, uint32_t, uint64_t

from lifestore.tree.forests.crew cimport Hand
from lifestore.tree.forests.forest cimport Forest
from lifestore.tree.forests.table cimport Cursor, Table

cdef struct Value:
    # A number modulo each of two primes, in Montgomery's form.
    uint64_t a, b

cdef struct Corner:
    # The sum over the cells of a node that lie left of x and above y.
    uint64_t node
    int64_t x, y
    Value total

cdef struct Level:
    int64_t side        # As a bound.
    int band
    bint is_foot        # Whether it is the lowest level of a higher band.
    Value places[9]     # What moves a node of this level to each place in a 3×3 grid.

cdef class Fingerprints:
    cdef Forest forest
    cdef Level *levels
    cdef list units     # The cells that each band counts as one.
    cdef int top
    cdef Table wholes

    cdef int measure_levels(self, int top) except -1

cdef class Walk(Hand):
    # One thread's share of the fingerprinting.
    cdef Fingerprints prints
    cdef Cursor whole_cursor
    cdef Corner *corners
    cdef dict names                     # Of remainders, by their value and band.
    cdef list remainders, finer_bounds  # By name.
    cdef size_t visits

    cdef int start(self, Fingerprints prints) except -1
    cdef int forget_remainders(self) except -1
    cdef int64_t bound(self, offset, int band) except -1
    cdef int64_t finer_bound(self, int64_t bound, int level) except -1

# Of the square at an offset into a patch of 3×3 nodes of one level.
cdef int fingerprint(Walk walk, const uint32_t *patch, int level, int64_t x, int64_t y, int64_t side, Value *total) except -1 nogil
cdef int deep_fingerprint(Walk walk, const uint32_t *patch, int level, object x, object y, object side, Value *total) except -1
