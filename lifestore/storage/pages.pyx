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
    HEADER = 16        # of a page: its number, padding, flags, and the two ends of its free space
    NODE_HEADER = 8    # of an entry: size or child page, flags, and the key's size
    MAX_KEY = 511
    MAX_DEPTH = 32
    FREE_TREE = 40     # where things are in a meta page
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
    cdef object emit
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

    cdef int record(self, const uint8_t *key, uint64_t key_size, const uint8_t *value, uint64_t size) except -1:
        cdef uint64_t i
        self.entries += 1
        if not self.is_free_tree:
            if self.emit is not None and key_size:
                self.emit((<const char *>key)[:key_size], (<const char *>value)[:size])
        elif self.expect(key_size == 8 and size >= 8 and number(value, 8) < size // 8):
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
            self.record(entry + NODE_HEADER, key_size, value, size)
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


def newest_meta(const uint8_t[::1] file):
    cdef uint64_t size = file.shape[0], page_size = number(&file[FREE_TREE], 4) if size >= META_SIZE else 0
    if page_size < 512 or page_size > 65536 or page_size & (page_size - 1) or size < 2 * page_size:
        return b""
    cdef const uint8_t *start = &file[0]
    if number(start + page_size + TRANSACTION, 8) > number(start + TRANSACTION, 8):
        start += page_size
    return (<const char *>start)[:META_SIZE]


def read_pages(const uint8_t[::1] file, bytes meta not None, emit=None):
    if len(meta) != META_SIZE:
        return False
    cdef const uint8_t *fields = meta
    cdef Walk walk = Walk()
    walk.file, walk.emit, walk.is_sound = &file[0], emit, True
    walk.page_size, walk.last_page = number(&file[FREE_TREE], 4), number(fields + LAST_PAGE, 8)
    walk.pages = file.shape[0] // walk.page_size
    walk.seen = bytearray(walk.pages)
    walk.expect(number(fields + FREE_TREE, 4) == walk.page_size and walk.last_page < 2 * walk.pages + 1024)
    walk.tree(fields + MAIN_TREE, False)
    walk.tree(fields + FREE_TREE, True)
    return walk.is_sound
