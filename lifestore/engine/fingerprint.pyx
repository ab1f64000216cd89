# cython: boundscheck=False, wraparound=False, cdivision=True
"""Fingerprints of squares at any offset in a tree, which are equal when the squares' cells are.

A fingerprint is the sum of XⁱYʲ over the live cells (i, j), modulo two primes. Moving cells only
multiplies it, so nodes inside the square are summed once and for all, and only its edges are walked.
The 62-bit primes and the bases are drawn at random, so no pattern can be built to collide, and two
different squares agree with a chance of about 2⁻¹²⁰.
"""

from os import urandom

from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.stdint cimport uint16_t
from libc.string cimport memcpy

from lifestore.engine.table cimport add, close_table, find, finish_hash, leading_zeros, open_table, record, trailing_zeros

cdef extern from *:
    ctypedef unsigned long long uint128 "unsigned __int128"

cdef enum:
    # Sums over parts of nodes are soon of no more use, so they go in a cache that is small and fast.
    PART_BITS = 14
    MOST_BIG_PARTS = 100_000


cdef object draw():
    return int.from_bytes(urandom(8), "little") >> 2


cdef object draw_prime():
    # For a number that is 3 modulo 4, this is the Miller-Rabin test, and these bases make it exact.
    while True:
        n = draw() | <object>1 << 61 | 3
        for base in (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37):
            if pow(<object>base, n >> 1, n) not in (1, n - 1):
                break
        else:
            return n


cdef inline uint64_t reduce(uint128 product, uint64_t prime, uint64_t inverse) noexcept:
    cdef uint64_t high = product >> 64, correction = (<uint128>(<uint64_t>product * inverse) * prime) >> 64
    return high - correction + (prime if high < correction else 0)


cdef inline Value times(Fingerprints self, Value x, Value y) noexcept:
    return Value(
        reduce(<uint128>x.a * y.a, self.primes.a, self.inverses.a),
        reduce(<uint128>x.b * y.b, self.primes.b, self.inverses.b),
    )


cdef inline Value plus(Fingerprints self, Value x, Value y) noexcept:
    cdef uint64_t a = x.a + y.a, b = x.b + y.b
    return Value(a - self.primes.a if a >= self.primes.a else a, b - self.primes.b if b >= self.primes.b else b)


cdef class Fingerprints:
    def __cinit__(self, Forest forest not None, int level):
        cdef int axis, i, n
        self.forest, self.big_parts = forest, {}
        self.sides = [forest.side(n) for n in range(max(level, SMALL_LEVELS) + 1)]
        for n in range(forest.small_levels + 1):
            self.small_sides[n] = self.sides[n]
        open_table(&self.wholes, 2, 6)
        self.parts = <Part *>PyMem_Calloc(1 << PART_BITS, sizeof(Part))
        if not self.parts:
            raise MemoryError
        a, b, word = draw_prime(), draw_prime(), <object>1 << 64
        self.primes, self.inverses = Value(a, b), Value(pow(a, -1, word), pow(b, -1, word))
        self.one = Value(word % a, word % b)
        for axis in range(2):
            self.bases[axis][0], self.bases[axis][1] = self.one, Value(1 + draw() % (a - 1), 1 + draw() % (b - 1))
            for i in range(2, 48):
                self.bases[axis][i] = times(self, self.bases[axis][i - 1], self.bases[axis][1])
            self.unsteps[axis][0] = self.power(axis, -1)
            for i in range(1, 64):
                self.unsteps[axis][i] = times(self, self.unsteps[axis][i - 1], self.unsteps[axis][i - 1])
            for n in range(level + 1):
                self.steps[axis][n][0], self.steps[axis][n][1] = self.one, self.power(axis, self.sides[n])
                self.steps[axis][n][2] = times(self, self.steps[axis][n][1], self.steps[axis][n][1])

    def __dealloc__(self):
        close_table(&self.wholes)
        PyMem_Free(self.parts)

    cdef Value power(self, int axis, exponent) except *:
        cdef Value result = self.one, square = self.bases[axis][1]
        cdef uint64_t a = exponent % (self.primes.a - 1), b = exponent % (self.primes.b - 1)
        cdef Value product
        while a or b:
            product = times(self, result, square)
            result = Value(product.a if a & 1 else result.a, product.b if b & 1 else result.b)
            square, a, b = times(self, square, square), a >> 1, b >> 1
        return result


cdef Value sum_square(Fingerprints self, uint32_t id, int left, int top, int right, int bottom) noexcept:
    cdef int radix = self.forest.radix, i, y
    cdef uint64_t columns = (<uint64_t>1 << right) - (<uint64_t>1 << left)
    cdef uint32_t bits
    cdef const uint16_t *tile
    cdef Value total = Value(0, 0), row
    for i in range(radix * radix):
        tile = <const uint16_t *>self.forest.tile(id, i)
        for y in range(max(top, i // radix * 16), min(bottom, i // radix * 16 + 16)):
            bits = tile[y & 15] & columns >> i % radix * 16
            if bits:
                row = Value(0, 0)
                while bits:
                    row = plus(self, row, self.bases[0][i % radix * 16 + trailing_zeros(bits)])
                    bits &= bits - 1
                total = plus(self, total, times(self, row, self.bases[1][y]))
    return total


cdef Value sum_grid(
    Fingerprints self, const uint32_t *grid, int width, int level, Offset left, Offset top, Offset right, Offset bottom
) except *:
    # Over a grid of nodes of this level, between bounds that leave out `right` and `bottom`.
    cdef Value total = Value(0, 0), part
    cdef Offset step, x, y
    cdef int i, j
    if Offset is object:
        if level <= self.forest.small_levels:
            return sum_grid[int64_t](self, grid, width, level, left, top, right, bottom)
        step = self.sides[level]
    else:
        step = self.small_sides[level]
    for j in range(width):
        for i in range(width):
            if not grid[j * width + i]:
                continue
            x, y = i * step, j * step
            if left < x + step and right > x and top < y + step and bottom > y:
                part = sum_node(
                    self, grid[j * width + i], level, step,
                    <Offset>max(left - x, 0), <Offset>max(top - y, 0),
                    <Offset>min(right - x, step), <Offset>min(bottom - y, step),
                )
                if i:
                    part = times(self, part, self.steps[0][level][i])
                total = plus(self, total, times(self, part, self.steps[1][level][j]) if j else part)
    return total


cdef inline Value sum_afresh(
    Fingerprints self, uint32_t id, int level, Offset left, Offset top, Offset right, Offset bottom
) except *:
    cdef Table *nodes = &self.forest.nodes
    self.forest.tick()
    if level == 1:
        return sum_square(self, id, left, top, right, bottom)
    return sum_grid(self, record(nodes, id, nodes.stride), self.forest.radix, level - 1, left, top, right, bottom)


cdef Value sum_node(
    Fingerprints self, uint32_t id, int level, Offset side, Offset left, Offset top, Offset right, Offset bottom
) except *:
    cdef uint32_t[2] key = [id, level]
    cdef uint32_t entry
    cdef uint64_t node = <uint64_t>level << 32 | id, mixed
    cdef Part *part
    cdef Value total
    self.visits += 1
    if left == top == 0 and right == bottom == side:
        if entry := find(&self.wholes, key):
            memcpy(&total, record(&self.wholes, entry, 6) + 2, 16)
        else:
            total = sum_afresh(self, id, level, left, top, right, bottom)
            entry = add(&self.wholes, &self.cursor, key)
            memcpy(record(&self.wholes, entry, 6) + 2, &total, 16)
        return total
    if Offset is object:
        self.visits += 16
        name = (id, left, top, right, bottom)
        if known := self.big_parts.get(name):
            return Value(known[0], known[1])
        total = sum_afresh(self, id, level, left, top, right, bottom)
        self.big_parts[name] = (total.a, total.b)
        return total
    else:
        mixed = node * 0xD6E8FEB86659FD93ULL + (<uint64_t>left * 3 + right) * 0xA0761D6478BD642FULL
        mixed += (<uint64_t>top * 3 + bottom) * 0xE7037ED1A0B428DBULL
        part = self.parts + (finish_hash(mixed) >> (64 - PART_BITS))
        if part.node != node or part.left != left or part.top != top or part.right != right or part.bottom != bottom:
            total = sum_afresh(self, id, level, left, top, right, bottom)
            part.node, part.left, part.top, part.right, part.bottom = node, left, top, right, bottom
            part.total = total
        return part.total


cdef Value fingerprint(Fingerprints self, const uint32_t *block, int level, Offset x, Offset y, Offset side) except *:
    # Of the square at an offset into a block of 3×3 nodes of this level.
    cdef int bit
    if len(self.big_parts) > MOST_BIG_PARTS:
        self.big_parts = {}
    cdef Value total = sum_grid(self, block, 3, level, x, y, <Offset>(x + side), <Offset>(y + side))
    if Offset is object:
        return times(self, total, times(self, self.power(0, -x), self.power(1, -y)))
    else:
        for bit in range(64 - leading_zeros(x | y | 1)):
            if x >> bit & 1:
                total = times(self, total, self.unsteps[0][bit])
            if y >> bit & 1:
                total = times(self, total, self.unsteps[1][bit])
        return total
