# cython: boundscheck=False, wraparound=False, cdivision=True
"""Cuts a square of 48×48 cells into its connected pieces."""

from libc.stdint cimport uint16_t, uint64_t
from libc.string cimport memcpy, memset


cdef int flood(const uint64_t *cells, uint64_t *piece, int top) noexcept:
    # Grows a piece from its top row, and gives its last. Rows count from 1, between two empty ones.
    cdef uint64_t near
    cdef int y = top, bottom = top
    while y <= min(bottom + 1, 48):
        near = piece[y - 1] | piece[y] | piece[y + 1]
        near = (near | near << 1 | near >> 1) & cells[y]
        if near == piece[y]:
            y += 1
        else:
            piece[y], bottom = near, max(bottom, y)
            y = max(y - 1, top)
    return bottom


def pieces_of(bytes body not None):
    cdef uint16_t tiles[144]
    cdef uint64_t cells[50]
    cdef uint64_t piece[50]
    cdef uint64_t left, right
    cdef int top, y, i
    cdef list found = []
    if len(body) != 288:
        raise ValueError("nine tiles are 288 bytes")
    memcpy(tiles, <const char *>body, 288)
    memset(cells, 0, sizeof(cells))
    for y in range(48):
        for i in range(3):
            cells[y + 1] |= <uint64_t>tiles[16 * (y // 16 * 3 + i) + y % 16] << 16 * i
    for top in range(1, 49):
        while cells[top]:
            memset(piece, 0, sizeof(piece))
            memset(tiles, 0, sizeof(tiles))
            piece[top], left, right = cells[top] & -cells[top], 0, 0
            for y in range(top - 1, flood(cells, piece, top)):
                cells[y + 1] ^= piece[y + 1]
                left |= (piece[y + 1] & 1) << y
                right |= (piece[y + 1] >> 47) << y
                for i in range(3):
                    tiles[16 * (y // 16 * 3 + i) + y % 16] = <uint16_t>(piece[y + 1] >> 16 * i)
            found.append(((<const char *>tiles)[:288], (left, piece[1], right, piece[48])))
    return found
