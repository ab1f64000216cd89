# cython: boundscheck=False, wraparound=False
"""Passes over a whole text, each in one copy and a few nanoseconds a byte, whatever the text holds.

A regular expression takes time and memory for every match, and a file can have a match in every byte.
"""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.string cimport memcmp, memcpy

ctypedef const unsigned char *Place  # In a bytes object, whose final zero byte stops every forward loop.


cdef inline bint is_blank(unsigned char symbol) noexcept:
    return symbol == b" " or symbol == b"\t"


cdef inline bint is_space(unsigned char symbol) noexcept:
    return symbol == b" " or b"\t" <= symbol <= b"\r"


cdef inline Place after_blanks(Place place) noexcept:
    while is_blank(place[0]):
        place += 1
    return place


cdef inline Place before_blanks(Place start, Place end) noexcept:
    while end > start and is_blank((end - 1)[0]):
        end -= 1
    return end


cdef inline Place line_end(Place place, Place limit) noexcept:
    while place < limit and place[0] != b"\n":
        place += 1
    return place


cdef inline Place place_of(bytes text, size_t offset) noexcept:
    return <Place>PyBytes_AS_STRING(text) + min(offset, <size_t>len(text))


cdef inline Py_ssize_t put_line(char *output, Py_ssize_t size, Place start, Place end, bint is_ended) noexcept:
    # With no output, this only measures, so that the one copy can be made at its final size.
    if output and end > start:
        memcpy(output + size, start, end - start)
    size += end - start
    if output and is_ended:
        output[size] = b"\n"
    return size + is_ended


def skip_spaces(bytes text not None, size_t start):
    cdef Place place = place_of(text, start)
    while is_space(place[0]):
        place += 1
    return place - place_of(text, 0)


def indent_start(bytes text not None, size_t offset):
    cdef Place first = place_of(text, 0)
    cdef Place place = before_blanks(first, place_of(text, offset))
    return place - first if place == first or (place - 1)[0] == b"\n" else -1


cdef Py_ssize_t put_plain_line_ends(Place place, Place limit, char *output) noexcept:
    cdef Py_ssize_t size = 0
    cdef unsigned char symbol
    while place < limit:
        symbol, place = place[0], place + 1
        if symbol == b"\r":
            # Each careless conversion to DOS line ends adds a carriage return.
            if place[0] == b"\n" or place[0] == b"\r" and (place[1] == b"\n" or place[1] == b"\r" and place[2] == b"\n"):
                continue
            symbol = b"\n"
        if output:
            output[size] = symbol
        size += 1
    return size


def with_plain_line_ends(bytes text not None):
    cdef Place start = place_of(text, 0), limit = place_of(text, len(text))
    result = PyBytes_FromStringAndSize(NULL, put_plain_line_ends(start, limit, NULL))
    put_plain_line_ends(start, limit, PyBytes_AS_STRING(result))
    return result


cdef bint is_quoted(Place place, Place limit) noexcept:
    while True:
        while is_space(place[0]):
            place += 1
        if place == limit or place[0] != b">":
            return place == limit
        place = line_end(place, limit)


cdef inline bint has_tag(Place start, Place end, const char *tag, int length) noexcept:
    cdef int index
    if end - start < length:
        return False
    for index in range(length):
        if start[index] + (32 if b"A" <= start[index] <= b"Z" else 0) != tag[index]:
            return False
    return True


cdef inline Place before_closing_tag(Place start, Place end, const char *tag, int length) noexcept:
    cdef Place last = before_blanks(start, end)
    if last - start < length or start[0] == b"#" or start[0] == b"!":
        return end
    return last - length if has_tag(last - length, last, tag, length) else end


cdef Py_ssize_t put_unwrapped(Place start, Place limit, bint has_quotes, bint has_tags, char *output) noexcept:
    cdef Py_ssize_t size = 0
    cdef Place first, end, stop
    while start < limit:
        first = after_blanks(start)
        if has_quotes and first[0] == b">":
            while first[0] == b">":
                first += 2 if first[1] == b" " else 1
            start, first = first, after_blanks(first)
        end = stop = line_end(first, limit)
        if end - first >= 3:
            if has_tag(first, end, b"```", 3):
                start = first = first + 3
                while b"a" <= first[0] | 32 <= b"z":
                    first += 1
                if after_blanks(first) == end:
                    start = end
                first = after_blanks(start)
            end = before_closing_tag(start, end, b"```", 3)
            if has_tags:
                if has_tag(first, end, b"[code]", 6):
                    start = first + 6
                end = before_closing_tag(start, end, b"[/code]", 7)
        size = put_line(output, size, start, end, stop < limit)
        start = stop + 1
    return size


def unwrapped(bytes text not None):
    cdef Place start = place_of(text, 0), limit = place_of(text, len(text))
    cdef bint has_quotes = b">" in text and is_quoted(start, limit)
    cdef bint has_tags = b"[" in text and b"/" in text and b"[/" in text
    if not (has_quotes or has_tags or b"`" in text):
        return text
    cdef Py_ssize_t size = put_unwrapped(start, limit, has_quotes, has_tags, NULL)
    if size == len(text):
        return text
    result = PyBytes_FromStringAndSize(NULL, size)
    put_unwrapped(start, limit, has_quotes, has_tags, PyBytes_AS_STRING(result))
    return result


cdef Py_ssize_t put_rows(Place start, Place limit, Place margin, Py_ssize_t width, char *output) noexcept:
    cdef Py_ssize_t size = 0
    cdef Place end, stop
    while start < limit:
        stop = line_end(start, limit)
        end = before_blanks(start, stop)
        if 0 < width < end - start and memcmp(start, margin, width) == 0:
            start += width
        size = put_line(output, size, start, end, stop < limit)
        start = stop + 1
    return size


def without_margins(bytes text not None, size_t start, size_t end):
    cdef Place first = place_of(text, start), limit = place_of(text, max(start, end)), row = first, margin = first
    cdef Place cells
    cdef Py_ssize_t width = -1
    if text.find(b" ", start, end) < 0 and text.find(b"\t", start, end) < 0:
        return text[start:end]
    while row < limit and width:
        cells = after_blanks(row)
        if cells < limit and cells[0] != b"\n" and (width < 0 or cells - row < width):
            margin, width = row, cells - row
        row = line_end(cells, limit) + 1
    result = PyBytes_FromStringAndSize(NULL, put_rows(first, limit, margin, width, NULL))
    put_rows(first, limit, margin, width, PyBytes_AS_STRING(result))
    return result


cdef inline bint has_cells(Place line) noexcept:
    return line[0] == b"#" and line[1] == b"L" and (is_space(line[2]) or line[2] == 0)


def cell_lines(bytes text not None, size_t start):
    cdef Place first = place_of(text, start), limit = place_of(text, len(text)), end = first
    while has_cells(end):
        end = line_end(end, limit)
        while is_space(end[0]):
            end += 1
    result = PyBytes_FromStringAndSize(NULL, end - first)
    cdef char *output = PyBytes_AS_STRING(result)
    cdef Place line = first
    memcpy(output, first, end - first)
    while line < end:
        output[line - first] = output[line - first + 1] = b" "
        line = line_end(line, end)
        while line < end and is_space(line[0]):
            line += 1
    return result, end - place_of(text, 0)
