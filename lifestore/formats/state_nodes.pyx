# cython: boundscheck=False, wraparound=False, cdivision=True
"""Writes a forest of states as the node lines of a macrocell file, with 2×2 leaves."""

cimport cython
from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_Resize
from libc.stdint cimport uint8_t, uint32_t

from lifestore.tree.forests.forest cimport Forest
from lifestore.tree.forests.table cimport Cursor, Table, add, close_table, find, is_blank, open_table, record

cdef enum:
    LEVELS_BELOW = 2  # A macrocell node of level k has side 2^k, and a forest's leaf has side 8.
    LONGEST_LINE = 55


@cython.final
cdef class NodeWriter:
    cdef Forest forest
    cdef Table lines, done  # Line numbers: by a line's five numbers, and by a node's id and level.
    cdef Cursor line_cursor, done_cursor
    cdef bytearray text
    cdef Py_ssize_t size
    cdef uint32_t count

    def __cinit__(self, Forest forest not None):
        self.forest, self.text = forest, bytearray()
        open_table(&self.lines, 5, 6)
        open_table(&self.done, 2, 3)

    def __dealloc__(self):
        close_table(&self.lines)
        close_table(&self.done)

    cdef void put(self, uint32_t number, char after) noexcept:
        cdef char *text = PyByteArray_AS_STRING(self.text) + self.size
        cdef uint32_t rest = number
        cdef int digits = 1, place
        while rest > 9:
            digits, rest = digits + 1, rest // 10
        for place in range(digits - 1, -1, -1):
            text[place], number = 48 + number % 10, number // 10
        text[digits] = after
        self.size += digits + 1

    cdef uint32_t line(self, int level, const uint32_t *parts) except? 0:
        cdef uint32_t[5] key = [parts[0], parts[1], parts[2], parts[3], level]
        cdef uint32_t entry
        cdef int quarter
        if is_blank(key, 4):
            return 0
        if entry := find(&self.lines, key):
            return record(&self.lines, entry, 6)[5]
        if self.size + LONGEST_LINE > len(self.text):
            PyByteArray_Resize(self.text, self.size + self.size // 4 + LONGEST_LINE)
        self.put(level, b" ")
        for quarter in range(4):
            self.put(parts[quarter], b" " if quarter < 3 else b"\n")
        self.count += 1
        entry = add(&self.lines, &self.line_cursor, key)
        record(&self.lines, entry, 6)[5] = self.count
        return self.count

    cdef uint32_t write_cells(self, const uint8_t *cells, int level) except? 0:
        # A square of a leaf, whose rows are eight bytes.
        cdef uint32_t parts[4]
        cdef const uint8_t *first
        cdef int quarter
        for quarter in range(4):
            first = cells + ((8 * (quarter >> 1) + (quarter & 1)) << level - 1)
            parts[quarter] = first[0] if level == 1 else self.write_cells(first, level - 1)
        return self.line(level, parts)

    cdef uint32_t write(self, uint32_t id, int level) except? 0:
        cdef uint32_t[2] key = [id, level]
        cdef uint32_t parts[4]
        cdef uint32_t entry, number
        cdef int quarter
        if not id:
            return 0
        if entry := find(&self.done, key):
            return record(&self.done, entry, 3)[2]
        self.forest.tick()
        if level == 1:
            number = self.write_cells(<const uint8_t *>record(&self.forest.leaves, id, 16), 1 + LEVELS_BELOW)
        else:
            for quarter in range(4):
                parts[quarter] = self.write(record(&self.forest.nodes, id, 6)[quarter], level - 1)
            number = self.line(level + LEVELS_BELOW, parts)
        entry = add(&self.done, &self.done_cursor, key)
        record(&self.done, entry, 3)[2] = number
        return number


def node_lines(Forest forest not None, uint32_t id, int level):
    if not forest.has_states or level < 1:
        raise ValueError("not a node of a forest of states")
    cdef NodeWriter writer = NodeWriter(forest)
    writer.write(id, level)
    return PyByteArray_AS_STRING(writer.text)[: writer.size]
