from libc.stdint cimport int64_t, uint32_t, uint64_t

from lifestore.engine.forest cimport Forest
from lifestore.engine.table cimport Cursor, Table

ctypedef fused Offset:
    int64_t
    object

cdef enum:
    SMALL_LEVELS = 56   # The most that `Forest.small_levels` can be.

cdef struct Value:
    # A number modulo each of two primes, in Montgomery's form.
    uint64_t a, b

cdef struct Part:
    uint64_t node
    int64_t left, top, right, bottom
    Value total

cdef class Fingerprints:
    cdef Forest forest
    cdef list sides
    cdef int64_t small_sides[SMALL_LEVELS + 1]
    cdef Value primes, inverses, one
    cdef Value bases[2][48]
    cdef Value steps[2][1040][3]
    cdef Value unsteps[2][64]
    cdef Table wholes
    cdef Part *parts
    cdef Cursor cursor
    cdef dict big_parts
    cdef size_t visits

    cdef Value power(self, int axis, exponent) except *

cdef Value fingerprint(Fingerprints self, const uint32_t *block, int level, Offset x, Offset y, Offset side) except *
