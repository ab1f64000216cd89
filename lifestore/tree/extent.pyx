# cython: boundscheck=False, wraparound=False
"""How far a tree's live cells reach. Compiled, because every generation that is made or checked asks."""

from libc.stdint cimport uint16_t, uint64_t
from libc.string cimport memcpy

from lifestore.tree.node cimport Node

cdef enum:
    LEFT, TOP, RIGHT, BOTTOM


cdef inline int child_index(int edge, int depth, int along) noexcept:
    cdef int across = 2 - depth if edge >= RIGHT else depth
    return 3 * across + along if edge & 1 else 3 * along + across


cdef inline bint is_live(const char *body, int index) noexcept:
    cdef uint64_t words[4]
    memcpy(words, body + 32 * index, 32)
    return (words[0] | words[1] | words[2] | words[3]) != 0


cdef int empty_strips(list bodies, int edge) except -1:
    # Of the three strips of children, counted from that edge.
    cdef int least = 2, depth, along
    cdef bytes body
    for body in bodies:
        for depth in range(least):
            for along in range(3):
                if is_live(body, child_index(edge, depth, along)):
                    least = min(least, depth)
    return least


cdef int empty_lines(list tiles, int edge) except -1:
    cdef uint16_t rows[16]
    cdef unsigned int lines = 0
    cdef int row, count = 0
    cdef Node tile
    for tile in tiles:
        memcpy(rows, <const char *>tile.hash, 32)
        for row in range(16):
            lines |= (rows[row] != 0) << row if edge & 1 else rows[row]
    while count < 15 and not lines >> (15 - count if edge >= RIGHT else count) & 1:
        count += 1
    return count


cdef int only_child(const char *body) noexcept:
    # Its index, or -1 if there are more.
    cdef int index, found = -1
    for index in range(9):
        if is_live(body, index):
            if found >= 0:
                return -1
            found = index
    return found


def margins(Node root not None):
    cdef list linings, found = [0] * 4, lining, bodies
    cdef dict loaded, next_lining
    cdef int level, edge, depth, along, index, at
    cdef Node child
    cdef bytes body
    while root.level and (index := only_child(body := root.fetch_body())) >= 0:
        root = root.child(body, index)
        for edge in range(4):
            depth = index // 3 if edge & 1 else index % 3
            found[edge] = 3 * found[edge] + (2 - depth if edge >= RIGHT else depth)
    linings = [[root]] * 4
    for level in range(root.level):
        loaded = {}  # The edges share nodes, which then load once.
        for edge in range(4):
            lining, next_lining = linings[edge], {}
            bodies = [(<Node>node).fetch_body() for node in lining]
            depth = empty_strips(bodies, edge)
            for at in range(len(lining)):
                body = bodies[at]
                for along in range(3):
                    index = child_index(edge, depth, along)
                    if is_live(body, index):
                        child = (<Node>lining[at]).child(body, index)
                        next_lining[child.hash] = loaded.setdefault(child.hash, child)
            linings[edge] = list(next_lining.values())
            found[edge] = 3 * found[edge] + depth
    return [16 * found[edge] + empty_lines(linings[edge], edge) for edge in range(4)]
