# cython: boundscheck=False, wraparound=False, cdivision=True
"""Copies a square of one forest into another, at any offset and between any radixes, tree to tree.

Each target node is cut from a patch of 3×3 source nodes, the smallest that can hold it. The patch and
the offset into it settle the node, so they are the key that memoizes it.

Between radixes the offsets never repeat, even where the cells do, as along a line of gliders. So a large
node is memoized by the fingerprint of its cells instead.
"""

from libc.stdint cimport int64_t, uint16_t, uint32_t
from libc.string cimport memcpy, memset

from lifestore.tree.forests.fingerprint cimport SMALL_LEVELS, Fingerprints, Offset, Value, fingerprint
from lifestore.tree.forests.forest cimport Forest
from lifestore.tree.forests.table cimport Cursor, Table, add, close_table, find, is_blank, open_table, record

from lifestore.errors import LimitError

cdef enum:
    KEY = 14            # nine source nodes, the target's level, and two offsets of two words
    VISITS_PER_NODE = 400
    SMALL_SIDE = 500    # Up to this side, cutting a node again is as quick as fingerprinting it.


cdef class Resampler:
    cdef Forest source, target
    cdef list source_sides, target_sides, patch_levels
    cdef int64_t small_source_sides[SMALL_LEVELS + 1]
    cdef int64_t small_target_sides[SMALL_LEVELS + 1]
    cdef dict big_offsets
    cdef Fingerprints fingerprints
    cdef Table done
    cdef Cursor cursor
    cdef size_t max_nodes

    def __cinit__(self, Forest source not None, int source_level, Forest target not None, int level, max_nodes):
        self.source, self.target, self.max_nodes = source, target, max_nodes
        self.source_sides = [source.side(n) for n in range(source_level + 1)]
        self.target_sides = [target.side(n) for n in range(level + 1)]
        for n in range(source.small_levels + 1):
            self.small_source_sides[n] = source.side(n)
        for n in range(target.small_levels + 1):
            self.small_target_sides[n] = target.side(n)
        self.patch_levels, n = [], 1
        for side in self.target_sides:
            while 2 * self.source_sides[n] < side:
                n += 1
            self.patch_levels.append(n)
        self.big_offsets = {}
        if source.radix != target.radix:
            self.fingerprints = Fingerprints(source, source_level, target)
        open_table(&self.done, KEY, KEY + 1)

    def __dealloc__(self):
        close_table(&self.done)

    cdef int check(self) except -1:
        # Whatever else takes time or memory counts as the nodes that would take as much.
        cdef size_t size = self.done.used + 8 * <size_t>len(self.big_offsets)
        if self.fingerprints is not None:
            size = max(size, self.fingerprints.visits // VISITS_PER_NODE)
        self.target.tick()
        if size > self.max_nodes:
            raise LimitError(
                f"the pattern's tree would pass the limit of {self.max_nodes:,} nodes",
                "what repeats on a grid of one radix can be enormous on another; crop it or use a smaller part",
            )
        return 0


cdef inline const uint16_t *tile_at(Forest forest, const uint32_t *patch, int x, int y) noexcept:
    if forest.radix == 2:
        return <const uint16_t *>forest.tile(patch[y // 2 * 3 + x // 2], y % 2 * 2 + x % 2)
    return <const uint16_t *>forest.tile(patch[y // 3 * 3 + x // 3], y % 3 * 3 + x % 3)


cdef void cut_tiles(Forest source, const uint32_t *patch, int x, int y, int count, uint16_t *tiles) noexcept:
    # The count × count tiles at an offset into a patch of squares.
    cdef uint16_t columns[4][64]
    cdef int i, j, row
    for i in range(count + 1):
        for j in range(count + 1):
            memcpy(columns[i] + 16 * j, tile_at(source, patch, x // 16 + i, y // 16 + j), 32)
    x, y = x % 16, y % 16
    for j in range(count):
        for i in range(count):
            for row in range(16):
                tiles[16 * (j * count + i) + row] = (
                    columns[i][y + 16 * j + row] | <uint32_t>columns[i + 1][y + 16 * j + row] << 16
                ) >> x


cdef uint32_t cut(Resampler self, int level, const uint32_t *outer, int outer_level, Offset x, Offset y) except? 0:
    cdef uint32_t key[KEY]
    cdef uint32_t children[9]
    cdef uint32_t patch[9]
    cdef uint32_t tiles[72]
    cdef int patch_level = self.patch_levels[level], descend = outer_level > patch_level
    cdef int source_radix = self.source.radix, radix = self.target.radix, left, top, width, height, i, j
    cdef uint32_t id, entry
    cdef Offset side, cell, step
    cdef Value value
    cdef Table *nodes = &self.source.nodes

    if Offset is object:
        if level <= self.target.small_levels and outer_level <= self.source.small_levels:
            return cut[int64_t](self, level, outer, outer_level, x, y)
        side, step = self.target_sides[level], self.target_sides[level - 1]
        cell = self.source_sides[outer_level - descend]
    else:
        side, step = self.small_target_sides[level], self.small_target_sides[level - 1]
        cell = self.small_source_sides[outer_level - descend]

    left, top, x, y = x // cell, y // cell, x % cell, y % cell
    width, height = (x + side - 1) // cell + 1, (y + side - 1) // cell + 1
    memset(key, 0, sizeof(key))
    for j in range(top, top + height):
        for i in range(left, left + width):
            if not descend:
                id = outer[3 * j + i]
            elif source_radix == 2:
                id = record(nodes, outer[3 * (j // 2) + i // 2], 6)[j % 2 * 2 + i % 2]
            else:
                id = record(nodes, outer[3 * (j // 3) + i // 3], 11)[j % 3 * 3 + i % 3]
            key[3 * (j - top) + i - left] = id
    if is_blank(key, 9):
        return 0
    if outer_level - descend > patch_level:
        return cut(self, level, key, outer_level - 1, x, y)

    memcpy(patch, key, sizeof(patch))
    key[9] = level
    if self.fingerprints is not None and side > SMALL_SIDE:
        value = fingerprint(self.fingerprints, patch, patch_level, x, y, side)
        if not value.a and not value.b:
            return 0
        memset(key, 0, sizeof(patch))
        memcpy(key + 10, &value, 16)
    else:
        if Offset is object:
            key[10] = self.big_offsets.setdefault((x, y), len(self.big_offsets))
            key[11] = 0xFFFFFFFFU  # No 64-bit offset has this upper word.
        else:
            memcpy(key + 10, &x, 8)
            memcpy(key + 12, &y, 8)
    if entry := find(&self.done, key):
        return record(&self.done, entry, KEY + 1)[KEY]

    self.check()
    if level == 1:
        cut_tiles(self.source, patch, x, y, radix, <uint16_t *>tiles)
        id = self.target.add_square(tiles)
    else:
        for i in range(radix * radix):
            children[i] = cut(self, level - 1, patch, patch_level, <Offset>(x + i % radix * step), <Offset>(y + i // radix * step))
        id = self.target.add_node(level, children)
    entry = add(&self.done, &self.cursor, key)
    record(&self.done, entry, KEY + 1)[KEY] = id
    return id


def resample(Forest source, uint32_t id, int source_level, x, y, Forest target, int level, max_nodes):
    if min(x, y) < 0 or max(x, y) + target.side(level) > source.side(source_level):
        raise ValueError("the square has to lie inside the source")
    cdef uint32_t[9] patch = [id, 0, 0, 0, 0, 0, 0, 0, 0]
    cdef Resampler resampler = Resampler(source, source_level, target, level, max_nodes)
    return cut[object](resampler, level, patch, source_level, x, y)
