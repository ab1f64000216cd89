# cython: boundscheck=False, wraparound=False, cdivision=True
"""A small state as a plain list of its level-1 nodes. For so few, making a forest would take longer than the work."""

from cpython.mem cimport PyMem_Free, PyMem_Malloc, PyMem_Realloc
from libc.stdint cimport uint64_t
from libc.string cimport memcmp, memcpy, memset

from lifestore.tree.node cimport count_bits, hash_body

from lifestore.tree.node import empty

cdef enum:
    MAX_LEVEL = 30
    SIDE = 48

cdef char BLANK[288]
cdef list EMPTY = [empty(level) for level in range(MAX_LEVEL + 3)]
cdef object FARTHEST = 48 * 3 ** <object>(MAX_LEVEL - 1)


cdef inline int third(int64_t offset, int64_t side) noexcept:
    return (2 * offset > -side) + (2 * offset > side)


cdef Node assemble(Square **squares, size_t count, int level, int64_t x, int64_t y, int64_t side):
    # The node around square (x, y). Its children are `side` squares wide.
    cdef Node node, child
    cdef size_t n, found
    cdef int place, word
    if count == 0:
        return EMPTY[level]
    node = Node.__new__(Node)
    node.level = level
    if level == 1:
        for n in range(1, count):
            for word in range(9 * 16):
                (&squares[0].tiles[0][0])[word] |= (&squares[n].tiles[0][0])[word]
        node._body = (<char *>squares[0].tiles)[:288]
        node.hash, node._population = hash_body(node._body), count_bits(node._body, 288)
        return node
    children, node._population = [], 0
    for place in range(9):
        found = 0
        for n in range(count):
            if 3 * third(squares[n].y - y, side) + third(squares[n].x - x, side) == place:
                squares[found], squares[n] = squares[n], squares[found]
                found += 1
        child = assemble(squares, found, level - 1, x + (place % 3 - 1) * side, y + (place // 3 - 1) * side, side // 3)
        children.append(child)
        if found:
            node._population += child._population
        squares, count = squares + found, count - found
    node._children = tuple(children)
    node.hash = hash_body(node.fetch_body())
    return node


cdef class Squares:
    def __dealloc__(self):
        PyMem_Free(self.items)

    cdef Square *add(self, int64_t x, int64_t y) except NULL:
        # An empty one, which is good until the next is added.
        if self.count == self.room:
            if not (larger := PyMem_Realloc(self.items, (2 * self.room + 4) * sizeof(Square))):
                raise MemoryError
            self.items, self.room = <Square *>larger, 2 * self.room + 4
        cdef Square *square = <Square *>memset(self.items + self.count, 0, sizeof(Square))
        square.x, square.y = x, y
        self.count += 1
        return square

    cdef bint gather(self, Node node, int64_t x, int64_t y, int64_t side, size_t most) except -1:
        cdef bytes body = node.fetch_body()
        cdef int place
        if node.level == 1:
            memcpy(self.add(x, y).tiles, <const char *>body, 288)
            return self.count <= most
        side //= 3
        for place in range(9):
            if memcmp(<const char *>body + 32 * place, BLANK, 32):
                if not self.gather(node.child(body, place), x + (place % 3 - 1) * side, y + (place // 3 - 1) * side, side, most):
                    return False
        return True

    cpdef Node root(self):
        cdef Square **live = <Square **>PyMem_Malloc(self.count * sizeof(Square *) + 1)
        cdef Square *square
        cdef int64_t reach = 0, side = 1
        cdef size_t n, count = 0
        cdef int level = 1
        if not live:
            raise MemoryError
        for n in range(self.count):
            square = self.items + n
            if memcmp(square.tiles, BLANK, 288):
                live[count], count = square, count + 1
                reach = max(reach, square.x, -square.x, square.y, -square.y)
        while side // 2 < reach:
            level, side = level + 1, 3 * side
        try:
            return assemble(live, count, level, 0, 0, side // 3)
        finally:
            PyMem_Free(live)

    def moved(self, dx, dy):
        cdef Squares moved = Squares()
        cdef Square *source
        cdef Square *target
        cdef int64_t across, down
        cdef int right, lower, row, tile, place
        cdef uint64_t cells
        cdef size_t n
        if abs(dx) > FARTHEST or abs(dy) > FARTHEST:
            return None
        (across, right), (down, lower) = divmod(dx, 48), divmod(dy, 48)
        for n in range(self.count):
            source = self.items + n
            for place in range(4):
                target = moved.add(source.x + across + place % 2, source.y + down + place // 2)
                for row in range(SIDE - lower if place // 2 else 0, SIDE if place // 2 else SIDE - lower):
                    cells = 0
                    for tile in range(3):
                        cells |= <uint64_t>source.tiles[row // 16 * 3 + tile][row % 16] << 16 * tile
                    cells = cells >> SIDE - right if place % 2 else cells << right
                    for tile in range(3 if cells else 0):
                        target.tiles[(row + lower) % SIDE // 16 * 3 + tile][(row + lower) % 16] = cells >> 16 * tile
        return moved


cpdef Squares squares_of(Node root, size_t most):
    cdef Squares squares = Squares()
    cdef int64_t side = 1
    if root.level > MAX_LEVEL or root.population > SIDE * SIDE * most:
        return None
    for _ in range(root.level - 1):
        side *= 3
    return squares if squares.gather(root, 0, 0, side, most) else None
