# cython: boundscheck=False, wraparound=False, cdivision=True
"""Fingerprints of squares at any offset in a tree, which are equal when the squares' cells are.

A fingerprint is the sum of XⁱYʲ over the live cells (i, j), modulo two primes. Moving cells only
multiplies it, so nodes inside the square are summed once and for all, and only its edges are walked.
The 62-bit primes and the bases are drawn at random, so no pattern can be built to collide, and two
different squares agree with a chance of about 2⁻¹²⁰.

The walk knows each edge of the square by a 64-bit bound, at any depth. In the lowest band of levels a
bound counts cells. In a higher band, its upper word counts nodes of the band's lowest level, and its lower
word names the remainder, which is a bound in the band below. Only a remainder of 0 is named 0, so a bound
compares with the edges of nodes as its offset would.
"""

from os import urandom

from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.stdint cimport uint16_t
from libc.string cimport memcpy, memset

from lifestore.tree.forests.table cimport (
    add, close_table, find, finish_hash, leading_zeros, open_table, record, trailing_zeros
)

cdef extern from *:
    ctypedef unsigned long long uint128 "unsigned __int128"

cdef enum:
    # Sums over corners of nodes are soon of no more use, so they go in a cache that is small and fast.
    CORNER_BITS = 15
    COLUMN = 0b001001001  # The first of each, as bits of a 3×3 grid.
    ROW = 0b111
    MOST_REMAINDERS = 50_000
    VISITS_PER_REMAINDER = 8  # They take as long.

cdef int64_t ONE_NODE = <int64_t>1 << 32  # As a bound in a higher band.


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


cdef inline Value negated(Fingerprints self, Value x) noexcept:
    return Value(self.primes.a - x.a if x.a else 0, self.primes.b - x.b if x.b else 0)


cdef class Fingerprints:
    def __cinit__(self, Forest forest not None, int level, Forest target not None):
        cdef int axis, i
        self.forest, self.target = forest, target
        open_table(&self.wholes, 2, 6)
        self.corners = <Corner *>PyMem_Calloc(1 << CORNER_BITS, sizeof(Corner))
        self.levels = <Level *>PyMem_Calloc(level + 1, sizeof(Level))
        if not self.corners or not self.levels:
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
        self.measure_levels(level)

    def __dealloc__(self):
        close_table(&self.wholes)
        PyMem_Free(self.corners)
        PyMem_Free(self.levels)

    cdef int measure_levels(self, int top) except -1:
        cdef int radix = self.forest.radix, lowest = self.forest.small_levels, n, i
        cdef int band_height = 18 if radix == 3 else 29  # Three nodes at a band's top are under 2³¹ at its foot.
        cdef Level *level
        cdef Value across, down
        self.units = [1]
        for n in range(top + 1):
            level, side = self.levels + n, self.forest.side(n)
            if n < lowest:
                level.side = side
            elif (n - lowest) % band_height:
                level.side = radix * self.levels[n - 1].side
            else:
                level.side, level.is_foot = ONE_NODE, True
                self.units.append(side)
            level.band = len(self.units) - 1
            across, down = self.power(0, side), self.power(1, side)
            level.places[0] = self.one
            for i in range(1, 9):
                level.places[i] = times(self, level.places[i - 1], across) if i < 3 else times(self, level.places[i - 3], down)
        return 0

    cdef Value power(self, int axis, exponent) except *:
        cdef Value result = self.one, square = self.bases[axis][1]
        cdef uint64_t a = exponent % (self.primes.a - 1), b = exponent % (self.primes.b - 1)
        cdef Value product
        while a or b:
            product = times(self, result, square)
            result = Value(product.a if a & 1 else result.a, product.b if b & 1 else result.b)
            square, a, b = times(self, square, square), a >> 1, b >> 1
        return result

    cdef int forget_remainders(self) except -1:
        self.names, self.remainders, self.finer_bounds = {0: 0}, [0], [0]
        memset(self.corners, 0, (1 << CORNER_BITS) * sizeof(Corner))
        return 0

    cdef int64_t bound(self, offset, int band) except -1:
        if band == 0:
            return offset
        nodes, rest = divmod(offset, self.units[band])
        cdef int64_t name = self.names.setdefault(rest and (rest, band), len(self.remainders))
        if name == len(self.remainders):
            self.remainders.append(rest)
            self.finer_bounds.append(None)
        self.visits += VISITS_PER_REMAINDER
        return <int64_t>nodes * ONE_NODE + name

    cdef int64_t finer_bound(self, int64_t bound, int level) except -1:
        # A bound within a node at the foot of a band, for the band below. Most walks end before they need it.
        if bound == ONE_NODE:
            return self.forest.radix * self.levels[level - 1].side
        if self.finer_bounds[bound] is None:
            self.finer_bounds[bound] = self.bound(self.remainders[bound], self.levels[level - 1].band)
        return self.finer_bounds[bound]


cdef Value sum_square(Fingerprints self, uint32_t id, int right, int bottom) noexcept:
    cdef int radix = self.forest.radix, i, y
    cdef uint64_t columns = (<uint64_t>1 << right) - 1
    cdef uint32_t bits
    cdef const uint16_t *tile
    cdef Value total = Value(0, 0), row
    for i in range(radix * radix):
        tile = <const uint16_t *>self.forest.tile(id, i)
        for y in range(i // radix * 16, min(bottom, i // radix * 16 + 16)):
            bits = tile[y & 15] & columns >> i % radix * 16
            if bits:
                row = Value(0, 0)
                while bits:
                    row = plus(self, row, self.bases[0][i % radix * 16 + trailing_zeros(bits)])
                    bits &= bits - 1
                total = plus(self, total, times(self, row, self.bases[1][y]))
    return total


cdef inline int lanes(int64_t bound, int64_t step, int first, int stride) noexcept:
    # The bits, in a 3×3 grid, of the columns or rows that start before a bound.
    return first * ((bound > 0) | (bound > step) << stride | (bound > 2 * step) << 2 * stride)


cdef inline int live_children(const uint32_t *children, int radix) noexcept:
    cdef int live = 0, i
    for i in range(radix * radix):
        live |= (children[i] != 0) << i // radix * 3 + i % radix
    return live


cdef int sum_whole(Fingerprints self, uint32_t id, int level, Value *total) except -1:
    cdef uint32_t[2] key = [id, level]
    cdef uint32_t entry = find(&self.wholes, key)
    if entry:
        memcpy(total, record(&self.wholes, entry, 6) + 2, 16)
    else:
        sum_corner(self, id, level, self.levels[level].side, self.levels[level].side, total)
        entry = add(&self.wholes, &self.cursor, key)
        memcpy(record(&self.wholes, entry, 6) + 2, total, 16)
    return 0


cdef inline Corner *cached(Fingerprints self, uint64_t node, int64_t x, int64_t y) noexcept:
    cdef uint64_t mixed = node * 0xD6E8FEB86659FD93ULL + <uint64_t>x * 0xA0761D6478BD642FULL
    return self.corners + (finish_hash(mixed + <uint64_t>y * 0xE7037ED1A0B428DBULL) >> 64 - CORNER_BITS)


cdef int sum_corner(Fingerprints self, uint32_t id, int level, int64_t x, int64_t y, Value *total) except -1:
    # Over the cells of a node that lie left of x and above y. Neither bound is 0.
    cdef const Level *below = self.levels + level - 1
    cdef int64_t step = below.side, right = x, bottom = y
    cdef uint64_t node = <uint64_t>level << 32 | id
    cdef int radix = self.forest.radix, wanted = 0, whole = 0, cut = 0, place, i, j
    cdef const uint32_t *children = NULL
    cdef Corner *corner = NULL
    cdef Value result = Value(0, 0), part

    if level > 1:
        if self.levels[level].is_foot:
            right, bottom = self.finer_bound(x, level), self.finer_bound(y, level)
        children = record(&self.forest.nodes, id, radix * radix + 2)
        wanted = live_children(children, 3) if radix == 3 else live_children(children, 2)
        wanted &= lanes(right, step, COLUMN, 1) & lanes(bottom, step, ROW, 3)
        whole = lanes(right - step + 1, step, COLUMN, 1) & lanes(bottom - step + 1, step, ROW, 3)
        cut = wanted & ~whole
    # A walk that does not fork is cheaper to repeat, as far as the next band, than to cache at every level.
    if level == 1 or cut & cut - 1 or self.levels[level].is_foot:
        corner = cached(self, node, x, y)
        if corner.node == node and corner.x == x and corner.y == y:
            total[0] = corner.total
            return 0
        self.target.tick()
    if level == 1:
        result = sum_square(self, id, x, y)
    while wanted:
        place = trailing_zeros(wanted)
        wanted &= wanted - 1
        i, j = place % 3, place // 3
        self.visits += 1
        if whole >> place & 1:
            sum_whole(self, children[j * radix + i], level - 1, &part)
        else:
            sum_corner(
                self, children[j * radix + i], level - 1, min(right - i * step, step), min(bottom - j * step, step), &part
            )
        result = plus(self, result, times(self, part, below.places[place]))
    if corner:
        corner[0] = Corner(node, x, y, result)
    total[0] = result
    return 0


cdef Value sum_patch(
    Fingerprints self, const uint32_t *patch, int level, int64_t left, int64_t top, int64_t right, int64_t bottom
) except *:
    # A rectangle is two corners less two others, and it shares each of them with its neighbours.
    cdef const Level *measures = self.levels + level
    cdef int64_t step = measures.side, x, y
    cdef Value total = Value(0, 0), part
    cdef int place, which
    for place in range(9):
        if not patch[place] or left >= (place % 3 + 1) * step or top >= (place // 3 + 1) * step:
            continue
        for which in range(4):
            x = min((left if which & 1 else right) - place % 3 * step, step)
            y = min((top if which & 2 else bottom) - place // 3 * step, step)
            if x <= 0 or y <= 0:
                continue
            self.visits += 1
            sum_corner(self, patch[place], level, x, y, &part)
            part = times(self, part, measures.places[place])
            total = plus(self, total, negated(self, part) if which in (1, 2) else part)
    return total


cdef Value fingerprint(Fingerprints self, const uint32_t *patch, int level, Offset x, Offset y, Offset side) except *:
    # Of the square at an offset into a patch of 3×3 nodes of this level.
    cdef int bit, band = self.levels[level].band
    cdef Value total
    if band == 0:
        total = sum_patch(self, patch, level, x, y, x + side, y + side)
    else:
        if self.names is None or len(self.names) > MOST_REMAINDERS:
            self.forget_remainders()
        total = sum_patch(
            self, patch, level, self.bound(x, band), self.bound(y, band),
            self.bound(x + side, band), self.bound(y + side, band),
        )
    if Offset is object:
        return times(self, total, times(self, self.power(0, -x), self.power(1, -y)))
    else:
        for bit in range(64 - leading_zeros(x | y | 1)):
            if x >> bit & 1:
                total = times(self, total, self.unsteps[0][bit])
            if y >> bit & 1:
                total = times(self, total, self.unsteps[1][bit])
        return total
