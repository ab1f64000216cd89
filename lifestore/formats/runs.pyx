# cython: boundscheck=False, wraparound=False, cdivision=True
"""Writes the body of an RLE file, a band of 48 rows at a time."""

cimport cython
from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_Resize
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

cdef extern from *:
    int trailing_zeros "__builtin_ctzll"(uint64_t) nogil

cdef enum:
    LINE_WIDTH = 70
    BODY = 288
    PLANES = 9


cdef inline bint is_square(Py_ssize_t size) noexcept:
    return 0 < size <= BODY * PLANES and size % BODY == 0


cdef inline uint64_t row_of(const unsigned char *words) noexcept:
    cdef uint64_t bits = 0
    cdef int tile
    for tile in range(3):
        bits |= <uint64_t>(words[32 * tile] | words[32 * tile + 1] << 8) << 16 * tile
    return bits


@cython.final
cdef class RunWriter:
    cdef bytearray text
    cdef Py_ssize_t size, line_start
    cdef object left, y
    cdef char dead

    def __init__(self, left, top, bint has_states):
        self.text, self.left, self.y = bytearray(4096), left, top
        self.dead = b"." if has_states else b"b"

    def __len__(self):
        return self.size

    cdef int put(self, const char *token, Py_ssize_t length) except -1:
        if self.size + length + 1 > len(self.text):
            PyByteArray_Resize(self.text, self.size + self.size // 4 + length + 1)
        cdef char *text = PyByteArray_AS_STRING(self.text)
        if self.size > self.line_start and self.size + length - self.line_start > LINE_WIDTH:
            text[self.size] = b"\n"
            self.line_start = self.size = self.size + 1
        memcpy(text + self.size, token, length)
        self.size += length
        return 0

    cdef int put_run(self, uint64_t count, char symbol, char prefix=0) except -1:
        cdef char token[22]
        cdef int start = 20 if prefix else 21
        if count == 0:
            return 0
        token[20], token[21] = prefix, symbol
        if count > 1:
            while count:
                start -= 1
                token[start] = 48 + count % 10
                count //= 10
        return self.put(token + start, 22 - start)

    cdef inline int put_cells(self, uint64_t count, int value) except -1:
        # The value is the state less one.
        if self.dead == b"b":
            return self.put_run(count, b"o")
        return self.put_run(count, 65 + value % 24, 111 + value // 24 if value >= 24 else 0)

    cdef int put_long_run(self, object count, char symbol) except -1:
        if count <= 0xFFFFFFFFFFFF:
            return self.put_run(count, symbol)
        cdef bytes token = b"%d%c" % (count, symbol)
        return self.put(token, len(token))

    def add_band(self, top, list xs not None, list bodies not None):
        if len(xs) != len(bodies) or not all([is_square(len(<bytes?>body)) for body in bodies]):
            raise ValueError("each square is an x, and 288 bytes for each plane")
        cdef const unsigned char *words
        cdef uint64_t bits, alike, live
        cdef uint64_t higher[PLANES]
        cdef int row, plane, planes, column, length, value, live_value = 0, end = 0
        cdef Py_ssize_t index, last
        for row in range(48):
            # The run being gathered is `live` cells long, and ends at column `end` of square `last`.
            last, live = -1, 0
            for index in range(len(bodies)):
                words = <const unsigned char *><bytes>bodies[index] + 96 * (row >> 4) + 2 * (row & 15)
                if not (bits := row_of(words)):
                    continue
                planes = len(<bytes>bodies[index]) // BODY - 1
                for plane in range(planes):
                    higher[plane] = row_of(words + BODY * (plane + 1))
                while bits:
                    column, alike, value = trailing_zeros(bits), bits, 0
                    for plane in range(planes):
                        value |= (higher[plane] >> column & 1) << plane
                        alike &= higher[plane] if value >> plane else ~higher[plane]
                    length = trailing_zeros(~(alike >> column))
                    bits &= ~<uint64_t>0 << column + length
                    if last == index:
                        self.put_cells(live, live_value)
                        self.put_run(column - end, self.dead)
                        live = 0
                    elif last < 0:
                        self.put_long_run(top + row - self.y, b"$")
                        self.put_long_run(xs[index] + column - self.left, self.dead)
                        self.y = top + row
                    else:
                        gap = xs[index] - xs[last] + (column - end)
                        if gap or value != live_value:
                            self.put_cells(live, live_value)
                            self.put_long_run(gap, self.dead)
                            live = 0
                    last, end, live, live_value = index, column + length, live + length, value
            self.put_cells(live, live_value)

    def finish(self):
        self.put(b"!", 1)
        return PyByteArray_AS_STRING(self.text)[: self.size]
