# cython: boundscheck=False, wraparound=False
"""Nodes as a bundle has them: a mask of the children, then each child by its rank on the level below.

A `directory` is one level's nodes in hash order, as rows of `width` bytes: a hash, then a population.
"""

from blake3 import blake3

from lifestore.tree.node import count_cells

from libc.string cimport memcmp, memcpy, memset

cdef enum:
    LONGEST_NODE = 2 + 9 * 33

cdef bytes ZEROS = bytes(32)
cdef const char *zeros = ZEROS


cdef Py_ssize_t search(const unsigned char[::1] directory, Py_ssize_t width, const char *digest) noexcept:
    cdef Py_ssize_t low = 0, high = directory.shape[0] // width, middle
    cdef int order
    while low < high:
        middle = (low + high) // 2
        order = memcmp(&directory[middle * width], digest, 32)
        if order == 0:
            return middle
        if order < 0:
            low = middle + 1
        else:
            high = middle
    return -1


def find(const unsigned char[::1] directory not None, Py_ssize_t width, bytes digest not None):
    return search(directory, width, digest) if len(digest) == 32 else -1


def encode_nodes(bytes bodies not None, int level, const unsigned char[::1] below not None, Py_ssize_t width):
    cdef Py_ssize_t count = len(bodies) // 288, node, start, size = 0, rank
    cdef bytearray buffer = bytearray(count * LONGEST_NODE)
    cdef unsigned char *out = buffer
    cdef const char *child
    cdef int index, mask
    for node in range(count):
        start, mask = size, 0
        size += 2
        for index in range(9):
            child = <const char *>bodies + 288 * node + 32 * index
            if memcmp(child, zeros, 32) == 0:
                continue
            mask |= 1 << index
            if level > 1:
                rank = search(below, width, child) + 1
                while rank > 127:
                    out[size] = rank & 127 | 128
                    size += 1
                    rank >>= 7
                out[size] = rank
                size += 1
                if rank:
                    continue
            memcpy(out + size, child, 32)
            size += 32
        out[start], out[start + 1] = mask & 255, mask >> 8
    return out[:size]


def decode_nodes(
    bytes data not None, int level, const unsigned char[::1] below not None, Py_ssize_t width, population_of, add
):
    cdef const unsigned char *source = data
    cdef const char *row
    cdef char body[288]
    cdef Py_ssize_t at = 0, size = len(data), rank, ranks = below.shape[0] // width
    cdef int index, mask, shift
    cdef bytes whole
    while at < size:
        mask = source[at] | source[at + 1] << 8 if at + 2 <= size else 0
        at += 2
        if not 0 < mask < 512:
            raise ValueError(f"a node of level {level} is malformed")
        memset(body, 0, 288)
        population = 0
        for index in range(9):
            if not mask >> index & 1:
                continue
            rank = shift = 0
            while level > 1:
                if at == size or shift > 42 or (shift and source[at] == 0):
                    raise ValueError(f"a node of level {level} is malformed")
                rank |= <Py_ssize_t>(source[at] & 127) << shift
                shift += 7
                at += 1
                if source[at - 1] < 128:
                    break
            if rank > ranks:
                raise ValueError(f"a node of level {level} has a child that is missing from level {level - 1}")
            if rank:
                row = <const char *>&below[(rank - 1) * width]
                population += int.from_bytes(row[32:width], "little")
            else:
                row = <const char *>source + at
                at += 32
                if at > size or memcmp(row, zeros, 32) == 0:
                    raise ValueError(f"a node of level {level} is malformed")
                if level > 1:
                    population += population_of(level - 1, row[:32])
            memcpy(body + 32 * index, row, 32)
        whole = body[:288]
        add(level, blake3(whole).digest(), whole, count_cells(whole) if level == 1 else population)
