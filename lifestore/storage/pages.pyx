# cython: boundscheck=False, wraparound=False, cdivision=True
"""Reads the pages of an LMDB 0.9 file with every offset checked.

LMDB trusts its own pages, so one flipped bit in them can kill the process. `lmdb.verify` finds the same
faults, but is too slow to run on opening, wants the file at rest, and cannot get the records out.
"""

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy

cdef enum:
    BRANCH = 1
    LEAF = 2
    OVERFLOW = 4
    META = 8
    HEADER = 16        # of a page: its number, padding, flags, and the two ends of its free space
    NODE_HEADER = 8    # of an entry: size or child page, flags, and the key's size
    MAX_KEY = 511
    MAX_DEPTH = 32
    MAGIC = 16         # where things are in a meta page
    ADDRESS = 24
    FREE_TREE = 40
    MAIN_TREE = 88
    LAST_PAGE = 136
    TRANSACTION = 144
    META_SIZE = 152

cdef uint64_t NO_PAGE = ~<uint64_t>0


cdef inline uint64_t number(const uint8_t *start, int size) noexcept:
    cdef uint64_t value = 0
    memcpy(&value, start, size)
    return value


cdef class Walk:
    cdef const uint8_t *file
    cdef uint64_t page_size, pages, last_page, entries
    cdef bytearray seen
    cdef bint is_sound, is_free_tree, after_separator
    cdef const uint8_t *last_key
    cdef uint64_t last_key_size

    cdef inline bint expect(self, bint condition) noexcept:
        self.is_sound &= condition
        return condition

    cdef bint claim(self, uint64_t first, uint64_t count, uint64_t limit) noexcept:
        # Each page is in one place only, which also ends any cycle.
        cdef char *seen = self.seen
        cdef uint64_t page
        if not self.expect(2 <= first < limit and 0 < count <= limit - first):
            return False
        for page in range(first, min(first + count, self.pages)):
            if not self.expect(not seen[page] and page <= self.last_page):
                return False
            seen[page] = True
        return True

    cdef void check_order(self, const uint8_t *key, uint64_t size, bint is_separator) noexcept:
        cdef int order
        if self.last_key and not self.is_free_tree:
            order = memcmp(key, self.last_key, min(size, self.last_key_size))
            order = order or (size > self.last_key_size) - (size < self.last_key_size)
            self.expect(order > 0 or (order == 0 and self.after_separator))
        self.last_key, self.last_key_size, self.after_separator = key, size, is_separator

    cdef int record(self, uint64_t key_size, const uint8_t *value, uint64_t size) except -1:
        cdef uint64_t i
        self.entries += 1
        if self.is_free_tree and self.expect(key_size == 8 and size >= 8 and number(value, 8) < size // 8):
            for i in range(number(value, 8)):  # A free page may lie past the end of the file.
                self.claim(number(value + 8 + 8 * i, 8), 1, self.last_page + 1)
        return 0

    cdef int visit(self, uint64_t page_number, int depth) except -1:
        if not self.claim(page_number, 1, self.pages):
            return 0
        PyErr_CheckSignals()
        cdef const uint8_t *page = self.file + page_number * self.page_size
        cdef const uint8_t *entry
        cdef const uint8_t *value
        cdef uint64_t lower = number(page + 12, 2), upper = number(page + 14, 2), filled = 0
        cdef uint64_t i, at, key_size, size, length, flags, first
        self.expect(number(page, 8) == page_number and number(page + 10, 2) == <uint64_t>(BRANCH if depth > 1 else LEAF))
        self.expect(HEADER < lower <= upper <= self.page_size and lower % 2 == 0)
        for i in range(HEADER, min(lower, self.page_size - 1), 2):
            at = number(page + i, 2)
            self.expect(at >= upper and at % 2 == 0)
            if not self.expect(HEADER <= at <= self.page_size - NODE_HEADER):
                continue
            entry = page + at
            size, flags, key_size = number(entry, 4), number(entry + 4, 2), number(entry + 6, 2)
            length = NODE_HEADER + key_size + (0 if depth > 1 else 8 if flags & 1 else size)
            if not self.expect(key_size <= MAX_KEY and at + length <= self.page_size):
                continue
            filled += length + length % 2
            if depth == 1 or i > HEADER:
                self.check_order(entry + NODE_HEADER, key_size, depth > 1)
            if depth > 1:
                self.visit(number(entry, 6), depth - 1)
                continue
            self.expect(flags <= 1)
            value = entry + NODE_HEADER + key_size
            if flags & 1:
                first = number(value, 8)
                if not self.expect(first < self.pages):
                    continue
                value = self.file + first * self.page_size + HEADER
                self.expect(number(value - HEADER, 8) == first and number(value - 6, 2) == OVERFLOW)
                length = number(value - 4, 4)
                if not self.claim(first, length, self.pages) or not self.expect(HEADER + size <= length * self.page_size):
                    continue
            self.record(key_size, value, size)
        self.expect(filled == self.page_size - upper)
        return 0

    cdef int tree(self, const uint8_t *description, bint is_free_tree) except -1:
        cdef uint64_t depth = number(description + 6, 2), root = number(description + 40, 8)
        self.is_free_tree, self.entries, self.last_key = is_free_tree, 0, NULL
        self.expect(number(description + 4, 2) & 0x7E == (8 if is_free_tree else 0))
        if root != NO_PAGE and self.expect(0 < depth <= MAX_DEPTH):
            self.visit(root, depth)
        self.expect(self.entries == number(description + 32, 8))
        return 0


cdef inline bint is_page_size(uint64_t size) noexcept:
    return 512 <= size <= 65536 and not size & (size - 1)


cdef Walk new_walk(const uint8_t[::1] file, uint64_t page_size, uint64_t last_page):
    cdef Walk walk = Walk()
    walk.file, walk.is_sound, walk.page_size, walk.last_page = &file[0], True, page_size, last_page
    walk.pages = file.shape[0] // page_size
    walk.seen = bytearray(walk.pages)
    return walk


def metas(const uint8_t[::1] file, uint64_t page_size=0):
    cdef uint64_t size = file.shape[0]
    page_size = page_size or (number(&file[FREE_TREE], 4) if size >= META_SIZE else 0)
    if not is_page_size(page_size) or size < 2 * page_size:
        return []
    cdef const char *start = <const char *>&file[0]
    cdef bytes first = start[:META_SIZE], second = (start + page_size)[:META_SIZE]
    is_first_newer = number(<const uint8_t *>first + TRANSACTION, 8) >= number(<const uint8_t *>second + TRANSACTION, 8)
    return [first, second] if is_first_newer else [second, first]


def are_sound_metas(list both not None, uint64_t file_size):
    if len(both) != 2:
        return False
    cdef bytes first = both[0], second = both[1]
    cdef const uint8_t *newer = first
    cdef const uint8_t *older = second
    cdef const uint8_t *meta
    cdef uint64_t page_size = number(newer + FREE_TREE, 4), transaction = number(newer + TRANSACTION, 8)
    for copy in (first, second):
        meta = <bytes>copy
        if not (
            number(meta + 10, 2) == META
            and number(meta + MAGIC, 8) == 0x1BEEFC0DEULL  # and version 1
            and number(meta + ADDRESS, 8) == 0
            and number(meta + FREE_TREE, 4) == page_size
            and number(meta + FREE_TREE + 4, 2) == 8
            and number(meta + MAIN_TREE + 4, 2) == 0
        ):
            return False
    # Commits alternate between the two pages.
    return (
        is_page_size(page_size)
        and number(newer + LAST_PAGE, 8) < 2 * (file_size // page_size) + 1024
        and number(newer, 8) == transaction % 2
        and number(older + TRANSACTION, 8) == transaction - 1
    )


def is_sound(const uint8_t[::1] file, list both not None):
    if not are_sound_metas(both, file.shape[0]):
        return False
    cdef bytes newer = both[0]
    cdef const uint8_t *meta = newer
    cdef Walk walk = new_walk(file, number(meta + FREE_TREE, 4), number(meta + LAST_PAGE, 8))
    walk.tree(meta + MAIN_TREE, False)
    walk.tree(meta + FREE_TREE, True)
    return walk.is_sound


def reached(const uint8_t[::1] file, uint64_t page_size, bytes meta not None):
    cdef Walk walk = new_walk(file, page_size, NO_PAGE)
    walk.tree(<const uint8_t *>meta + MAIN_TREE, False)
    return walk.seen


def guess_page_size(const uint8_t[::1] file):
    cdef uint64_t size = 512, page, count, best = 4096, best_count = 0
    while is_page_size(size):
        count = 0
        for page in range(1, min(<uint64_t>file.shape[0] // size, 4096)):
            count += number(&file[page * size], 8) == page
        if count > best_count:
            best, best_count = size, count
        size *= 2
    return best


cdef tuple entry_at(const uint8_t[::1] file, uint64_t page_size, uint64_t at, uint64_t end):
    if at + NODE_HEADER > end:
        return None
    cdef uint64_t size = number(&file[at], 4), flags = number(&file[at + 4], 2), key_size = number(&file[at + 6], 2)
    cdef uint64_t key = at + NODE_HEADER, value = key + key_size, first
    if flags > 1 or not 0 < key_size <= MAX_KEY or size < 4 or value + (8 if flags else size) > end:
        return None
    if flags:
        first = number(&file[value], 8)
        value = first * page_size + HEADER
        if not 2 <= first < <uint64_t>file.shape[0] // page_size or value + size > <uint64_t>file.shape[0]:
            return None
    cdef const char *start = <const char *>&file[0]
    return (start + key)[:key_size], (start + value)[:size]


def entries(const uint8_t[::1] file, uint64_t page_size, uint64_t page_number):
    cdef uint64_t start = page_number * page_size, end = min(start + page_size, <uint64_t>file.shape[0]), at, lower
    if start + HEADER > end or number(&file[start], 8) != page_number:
        return None
    if number(&file[start + 10], 2) in (BRANCH, OVERFLOW, META):
        return []
    lower = number(&file[start + 12], 2)
    if number(&file[start + 10], 2) != LEAF or not HEADER < lower <= end - start or lower % 2:
        return None
    found = [entry_at(file, page_size, start + number(&file[at], 2), end) for at in range(start + HEADER, start + lower, 2)]
    return None if None in found else found


def carve(const uint8_t[::1] file, uint64_t page_size, uint64_t page_number):
    cdef uint64_t start = page_number * page_size, end = min(start + page_size, <uint64_t>file.shape[0]), at
    return [entry for at in range(start + HEADER, end, 2) if (entry := entry_at(file, page_size, at, end))]
