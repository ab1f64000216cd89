# cython: boundscheck=False, wraparound=False
"""Reads and checks the node lines of a macrocell file, in either layout of leaves."""

from lifestore.errors import FormatError, LimitError
from lifestore.tree.forests.roots import Root

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memset

from lifestore.tree.forests.forest cimport Forest
from lifestore.tree.forests.table cimport Cursor, Table, add, close_table, is_blank, open_table, pair, record

cdef enum:
    MAX_DEPTH = 1000  # A side of 2^998 spans ±10^300.
    MAX_LINES = 4000000
    SQUARE_LEVEL = 5  # A node of level k has side 2^k.
    MAX_STATES = 256  # With any more the file is refused anyway.
    LEAF_LEVEL = 3
    # An entry's record: four children, four states, or a picture's two words; its level; and whether it is
    # a picture, which is an 8×8 leaf of . and *. Then its id in the forest.
    LEVEL = 4
    IS_PICTURE = 5
    KEY = 6
    ID = KEY
    STRIDE = KEY + 1


cdef struct Line:
    uint32_t entry  # Equal nodes share one. It is 0 if the node is empty.
    short level
    char is_used


cdef object damaged(str cause):
    return FormatError(cause, "the macrocell file is damaged, so save or download it again")


cdef inline int first_cell(int quarter, int level) noexcept:
    # Of a quarter of a node, in rows of eight cells.
    return (8 * (quarter >> 1) + (quarter & 1)) << level - 1


@cython.final
cdef class NodeReader:
    cdef Line *lines
    cdef Py_ssize_t count, room
    cdef Table entries
    cdef Cursor cursor
    cdef readonly Py_ssize_t offset
    cdef readonly dict states

    def __cinit__(self):
        self.states = {}
        open_table(&self.entries, KEY, STRIDE)

    def __dealloc__(self):
        PyMem_Free(self.lines)
        close_table(&self.entries)

    cdef int add(self, int level, const uint32_t *parts, bint is_picture) except -1:
        cdef void *larger
        cdef uint32_t[KEY] key = [parts[0], parts[1], parts[2], parts[3], level, is_picture]
        cdef uint32_t entry = 0
        if self.count == MAX_LINES:
            raise LimitError(
                f"the file has more than the limit of {MAX_LINES:,} nodes", "cut the pattern into parts"
            )
        if self.count == self.room:
            larger = PyMem_Realloc(self.lines, (2 * self.room + 64) * sizeof(Line))
            if larger == NULL:
                raise MemoryError
            self.lines, self.room = <Line *>larger, 2 * self.room + 64
        if not is_blank(key, 4):
            entry = add(&self.entries, &self.cursor, key)
        self.lines[self.count] = Line(entry, level, False)
        self.count += 1
        return PyErr_CheckSignals()

    cdef Py_ssize_t read_leaf(self, const unsigned char *text, Py_ssize_t index) except -1:
        cdef uint64_t cells = 0
        cdef Py_ssize_t row = 0, column = 0
        while text[index] in b".*$":
            if text[index] == b"$":
                row, column = row + 1, 0
            elif row > 7 or column > 7:
                raise damaged("a leaf is larger than 8×8")
            else:
                cells |= <uint64_t>(text[index] == b"*") << 8 * row + column
                column += 1
            index += 1
        cdef uint32_t[4] words = [<uint32_t>cells, cells >> 32, 0, 0]
        self.add(LEAF_LEVEL, words, True)
        return index

    cdef Py_ssize_t read_numbers(self, const unsigned char *text, Py_ssize_t index) except -1:
        cdef int64_t numbers[5]
        cdef int place
        for place in range(5):
            while text[index] in b" \t":
                index += 1
            if not b"0" <= text[index] <= b"9":
                raise damaged("a node needs five numbers")
            numbers[place] = 0
            while b"0" <= text[index] <= b"9":
                numbers[place] = min(numbers[place] * 10 + (text[index] - 48), 1000000000)
                index += 1
        if numbers[0] > MAX_DEPTH:
            raise LimitError(
                f"the tree is deeper than the limit of {MAX_DEPTH} levels", "coordinates go up to 10^300"
            )
        if numbers[0] == 0:
            raise damaged("a node has level 0")
        self.add_node(numbers[0], numbers + 1)
        return index

    cdef int add_node(self, int level, const int64_t *children) except -1:
        cdef uint32_t entries[4]
        cdef Line *child
        cdef int place
        for place in range(4):
            entries[place] = 0
            if level == 1:
                if children[place] > 1 and len(self.states) < MAX_STATES:
                    self.states.setdefault(children[place], self.offset)
                entries[place] = children[place]
            elif children[place] > self.count:
                raise damaged(f"node {children[place]} is not defined yet")
            elif children[place]:
                child = self.lines + children[place] - 1
                if child.level != level - 1:
                    raise damaged(
                        f"a child is of the wrong size: node {children[place]} has level {child.level}, "
                        f"not {level - 1}"
                    )
                entries[place], child.is_used = child.entry, True
        return self.add(level, entries, False)

    def read(self, bytes text not None, size_t start):
        cdef const unsigned char *symbols = text  # Ends in a zero byte, which stops every loop.
        cdef Py_ssize_t index = min(start, <size_t>len(text))
        while True:
            while symbols[index] in b" \t\n":
                index += 1
            if symbols[index] not in b".*$0123456789":
                return index
            self.offset = index
            if symbols[index] in b".*$":
                index = self.read_leaf(symbols, index)
            else:
                index = self.read_numbers(symbols, index)
            while symbols[index] in b" \t":
                index += 1
            if index < len(text) and symbols[index] != b"\n":
                raise damaged("a node has something unexpected at its end")

    def count_unused(self):
        cdef Py_ssize_t index, unused = 0
        for index in range(self.count - 1):
            if self.lines[index].level > self.lines[self.count - 1].level:
                raise damaged("the last node is not the largest, so the file was cut short")
            unused += not self.lines[index].is_used
        return unused

    def finish(self, number, bint has_states):
        cdef Forest forest = Forest(2, has_states=has_states)
        cdef uint16_t tiles[64]
        if number is None:
            number = self.count
        if not 0 <= number <= self.count:
            raise damaged(f"node {number} is not defined")
        cdef Line root = self.lines[<Py_ssize_t>number - 1] if number else Line(0, SQUARE_LEVEL, False)
        if has_states:
            return self.root_of_states(root, forest)
        if root.level >= SQUARE_LEVEL:
            return Root(forest, self.build(root.entry, forest), root.level - SQUARE_LEVEL + 1)
        # A smaller root lies at the centre of a square.
        memset(tiles, 0, sizeof(tiles))
        if root.level < 4:
            draw(self.odd_cells(root.entry) << 9 * (4 - (1 << root.level - 1)), 12, 12, tiles)
        else:
            self.draw_tile(root.entry, 8, 8, tiles)
        return Root(forest, forest.add_square(<uint32_t *>tiles), 1)

    cdef object root_of_states(self, Line root, Forest forest):
        cdef uint8_t cells[64]
        if root.level >= LEAF_LEVEL + 1:
            return Root(forest, self.build_states(root.entry, forest), root.level - LEAF_LEVEL + 1).padded(3)
        # A smaller root has a quarter in each of four leaves.
        memset(cells, 0, sizeof(cells))
        self.fill(root.entry, cells + 9 * (4 - (1 << root.level - 1)))
        rows = [bytes(16)] * 4 + [bytes(4) + cells[8 * y : 8 * y + 8] + bytes(4) for y in range(8)] + [bytes(16)] * 4
        leaves = [b"".join([row[x : x + 8] for row in rows[y : y + 8]]) for y in (0, 8) for x in (0, 8)]
        return Root(forest, forest.join(2, [forest.join(1, [leaf]) for leaf in leaves]), 2).padded(3)

    cdef uint32_t build_states(self, uint32_t entry, Forest forest) except? 0:
        cdef uint32_t *words = record(&self.entries, entry, STRIDE)
        cdef uint32_t parts[16]
        cdef int quarter
        if entry == 0 or words[ID]:
            return words[ID]
        forest.tick()
        if words[LEVEL] == LEAF_LEVEL:
            memset(parts, 0, sizeof(parts))
            self.fill(entry, <uint8_t *>parts)
            words[ID] = forest.add_square(parts)
        else:
            for quarter in range(4):
                parts[quarter] = self.build_states(words[quarter], forest)
            words[ID] = forest.add_node(words[LEVEL] - LEAF_LEVEL + 1, parts)
        return words[ID]

    cdef void fill(self, uint32_t entry, uint8_t *cells) noexcept:
        # The states of a node of level 3 or less, into rows of eight bytes.
        cdef uint32_t *words = record(&self.entries, entry, STRIDE)
        cdef int place
        if words[IS_PICTURE]:
            for place in range(64):
                cells[place] = pair(words) >> place & 1
            return
        for place in range(4 if entry else 0):
            if words[LEVEL] == 1:
                cells[first_cell(place, 1)] = words[place]
            else:
                self.fill(words[place], cells + first_cell(place, words[LEVEL]))

    cdef uint64_t odd_cells(self, uint32_t entry) noexcept:
        # Of a node of level 3 or less, at the top left of an 8×8 leaf.
        cdef uint32_t *words = record(&self.entries, entry, STRIDE)
        cdef uint64_t cells = 0, part
        cdef int place
        if words[IS_PICTURE] or not entry:
            return pair(words)
        for place in range(4):
            part = words[place] & 1 if words[LEVEL] == 1 else self.odd_cells(words[place])
            cells |= part << first_cell(place, words[LEVEL])
        return cells

    cdef void draw_tile(self, uint32_t entry, int x, int y, uint16_t *tiles) noexcept:
        cdef int quarter
        cdef uint32_t leaf
        for quarter in range(4):
            if leaf := record(&self.entries, entry, STRIDE)[quarter]:
                draw(self.odd_cells(leaf), x + quarter % 2 * 8, y + quarter // 2 * 8, tiles)

    cdef uint32_t build(self, uint32_t entry, Forest forest) except? 0:
        cdef uint32_t *words = record(&self.entries, entry, STRIDE)
        cdef uint32_t children[4]
        cdef uint16_t tiles[64]
        cdef int quarter
        if entry == 0 or words[ID]:
            return words[ID]
        forest.tick()
        if words[LEVEL] == SQUARE_LEVEL:
            memset(tiles, 0, sizeof(tiles))
            for quarter in range(4):
                self.draw_tile(words[quarter], quarter % 2 * 16, quarter // 2 * 16, tiles)
            words[ID] = forest.add_square(<uint32_t *>tiles)
        else:
            for quarter in range(4):
                children[quarter] = self.build(words[quarter], forest)
            words[ID] = forest.add_node(words[LEVEL] - SQUARE_LEVEL + 1, children)
        return words[ID]


cdef void draw(uint64_t cells, int x, int y, uint16_t *tiles) noexcept:
    # An 8×8 leaf, into the four tiles of a square.
    cdef uint32_t bits
    cdef int row
    for row in range(y, y + 8):
        bits, cells = (cells & 255) << x, cells >> 8
        tiles[row // 16 * 32 + row % 16] |= bits & 0xFFFF
        tiles[row // 16 * 32 + row % 16 + 16] |= bits >> 16
