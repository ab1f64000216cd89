from libc.stdint cimport int64_t, uint32_t, uint64_t

from lifestore.tree.forests.forest cimport Forest
from lifestore.tree.forests.table cimport Cursor, Table

ctypedef fused Offset:
    int64_t
    object

cdef enum:
    SMALL_LEVELS = 56   # The most that `Forest.small_levels` can be.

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
    cdef Forest target  # The forest that is being built, whose poll can stop the work.
    cdef Level *levels
    cdef list units     # The cells that each band counts as one.
    cdef Value primes, inverses, one
    cdef Value bases[2][48]
    cdef Value unsteps[2][64]
    cdef Table wholes
    cdef Cursor cursor
    cdef Corner *corners
    cdef dict names                     # Of remainders, by their value and band.
    cdef list remainders, finer_bounds  # By name.
    cdef size_t visits

    cdef int measure_levels(self, int top) except -1
    cdef Value power(self, int axis, exponent) except *
    cdef int forget_remainders(self) except -1
    cdef int64_t bound(self, offset, int band) except -1
    cdef int64_t finer_bound(self, int64_t bound, int level) except -1

cdef Value fingerprint(Fingerprints self, const uint32_t *patch, int level, Offset x, Offset y, Offset side) except *
