# cython: boundscheck=False, wraparound=False
"""The canvas that every cell-by-cell format is read onto.

The pen's position is a square (a level-1 node, 48 cells wide), numbered by Python integers, plus a small
offset in C. So the loop is fast, and still exact at any distance from the origin. Each of the planes of
tree/planes.py has squares of its own, so cells of state 1 touch only the first.
"""

from lifestore.errors import LimitError
from lifestore.formats.document import MAX_SQUARES
from lifestore.tree.limits import LIMIT, check_limit
from lifestore.tree.cells import from_squares
from lifestore.tree.combine import union
from lifestore.tree.geometry import Box
from lifestore.tree.node import from_tiles
from lifestore.tree.regions import rectangle

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memset

cdef extern from *:
    int trailing_zeros "__builtin_ctz"(unsigned int) nogil

cdef enum:
    STOP, DEAD, LIVE, NEXT_ROW, END_OF_ROW, DIGIT, SKIP, CAPITAL, PREFIX

cdef enum:
    SQUARE = 48
    PLANES = 9
    CAPITALS = 24
    # An alphabet is each symbol's action; each prefix's number, and 128 if it is live alone; each code's state.
    PREFIXES = 256
    CODES = 512
    ALPHABET = CODES + 11 * CAPITALS + 1
    SHORT_DIGITS = 15
    # Slow steps are counts of over 15 digits, and cells drawn again. A file may take so many, and more as it draws.
    FREE_SLOW_STEPS = 250000
    SLOW_STEPS_PER_RUN = 4
    LONG_RUN = 100000  # Longer runs become rectangles, whose cost does not grow with their length.

cdef int64_t FAR = 1
FAR <<= 60


def alphabet(dead, live, next_row=b"", end_of_row=b"", skip=b"", counts=False, prefixes=b"", states=()):
    actions = bytearray(ALPHABET)
    for number, symbol in enumerate(prefixes, 1):
        actions[PREFIXES + symbol] = number
    for code, state in enumerate(states):
        actions[CODES + code] = state
    for action, symbols in (
        (DEAD, dead),
        (LIVE, live),
        (NEXT_ROW, next_row),
        (END_OF_ROW, end_of_row),
        (SKIP, skip),
        (DIGIT, b"0123456789" if counts else b""),
        (CAPITAL, b"ABCDEFGHIJKLMNOPQRSTUVWX" if states else b""),
        (PREFIX, prefixes),
    ):
        for symbol in symbols:
            actions[symbol] = action
    for symbol in set(prefixes) & set(live):
        actions[PREFIXES + symbol] |= 128
    return bytes(actions)


cdef object too_scattered():
    return LimitError(
        f"the cells are spread over more than the limit of {MAX_SQUARES:,} nodes",
        "macrocell (.mc) holds larger patterns",
    )


cdef inline bint is_digit(unsigned char symbol) noexcept:
    return b"0" <= symbol <= b"9"


cdef inline int planes_with(int state) noexcept:
    # A bit for each plane that has a cell of this state.
    return 2 * state - 1


cdef inline uint64_t put_bits(unsigned char *words, uint64_t bits) noexcept:
    # Into a row of a square. Gives the row as it was.
    cdef uint64_t old = 0
    cdef int tile
    for tile in range(3):
        old |= <uint64_t>(words[32 * tile] | words[32 * tile + 1] << 8) << 16 * tile
        words[32 * tile] |= <unsigned char>(bits >> 16 * tile)
        words[32 * tile + 1] |= <unsigned char>(bits >> 16 * tile + 8)
    return old


@cython.final
cdef class Canvas:
    cdef list bands, band  # For each plane: square bodies by square y, then square x; and the pen's band.
    cdef unsigned char *body[PLANES]  # The pen's square.
    cdef int known_bands, known_bodies  # A bit for each plane in which these have been looked up.
    cdef object square_x, square_y, left_square, long_count
    cdef int64_t column, row, left_column, count
    cdef int64_t count_scale  # Ten to the number of digits that `count` has below `long_count`.
    cdef Py_ssize_t cost, slow_steps_left
    cdef list long_runs
    cdef readonly int digits
    cdef readonly bint was_moved
    cdef readonly Py_ssize_t offset

    def __init__(self):
        self.bands, self.band, self.long_runs = [{} for _ in range(PLANES)], [None] * PLANES, []
        self.slow_steps_left = FREE_SLOW_STEPS
        self.move_to(0, 0)
        self.was_moved = False

    cpdef move_to(self, x, y):
        self.was_moved = True
        self.left_square, self.left_column = divmod(check_limit(x, "a position") + 16, SQUARE)
        self.square_y, self.row = divmod(check_limit(y, "a position") + 16, SQUARE)
        self.square_x, self.column = self.left_square, self.left_column
        self.known_bands = self.known_bodies = 0

    cdef int charge(self, Py_ssize_t squares) except -1:
        self.cost += squares
        if self.cost > MAX_SQUARES:
            raise too_scattered()
        return PyErr_CheckSignals()

    cdef int take_slow_step(self) except -1:
        self.slow_steps_left -= 1
        if self.slow_steps_left < 0:
            raise LimitError(
                f"it passes the limit of {FREE_SLOW_STEPS:,} repeated cells and long counts that draw nothing new",
                "list each cell once, and join the counts that follow one another",
            )
        return 0

    cdef int find_bodies(self, int planes) except -1:
        cdef dict band
        cdef int plane
        if self.column >= SQUARE:
            self.square_x += self.column // SQUARE
            self.column %= SQUARE
            self.known_bodies = 0
        if self.row >= SQUARE:
            self.square_y += self.row // SQUARE
            self.row %= SQUARE
            self.known_bands = 0
        while planes & ~self.known_bodies:
            plane = trailing_zeros(planes & ~self.known_bodies)
            if not self.known_bands >> plane & 1:
                self.band[plane] = (<dict>self.bands[plane]).setdefault(self.square_y, {})
            band = self.band[plane]
            body = band.get(self.square_x)
            if body is None:
                self.charge(1)
                # Nothing else sees these bytes until the drawing is done, so they are changed in place.
                body = band[self.square_x] = PyBytes_FromStringAndSize(NULL, 288)
                memset(PyBytes_AS_STRING(body), 0, 288)
            self.body[plane] = <unsigned char *>PyBytes_AS_STRING(body)
            self.known_bands |= 1 << plane
            self.known_bodies |= 1 << plane
        return 0

    cdef inline int paint(self, int64_t length, int planes) except -1:
        cdef int64_t part, place
        cdef uint64_t bits
        cdef int rest
        while length:
            if planes & ~self.known_bodies or self.column >= SQUARE:
                self.find_bodies(planes)
            part = min(length, SQUARE - self.column)
            bits = ((<uint64_t>1 << part) - 1) << self.column
            place, rest = 96 * (self.row >> 4) + 2 * (self.row & 15), planes - 1
            if bits & ~put_bits(self.body[0] + place, bits):
                self.slow_steps_left += SLOW_STEPS_PER_RUN
            else:
                self.take_slow_step()
            while rest:
                put_bits(self.body[trailing_zeros(rest)] + place, bits)
                rest &= rest - 1
            self.column += part
            length -= part
        return 0

    cdef inline void next_row(self, int64_t rows) noexcept:
        self.row += rows
        self.square_x, self.column, self.known_bodies = self.left_square, self.left_column, 0

    cdef int long_step(self, int action, object length, int state) except -1:
        """Takes a run of any length, in Python's arithmetic."""
        x, y = self.square_x * SQUARE + self.column - 16, self.square_y * SQUARE + self.row - 16
        self.take_slow_step()
        if action == LIVE:
            self.slow_steps_left += SLOW_STEPS_PER_RUN
            last = x + length - 1
            for bound in (x, y, last):
                check_limit(bound, "a cell's position")
            above, its_state = self.long_runs[len(self.long_runs) - 1] if self.long_runs else (None, 0)
            if its_state == state and (above.xmin, above.xmax, above.ymax) == (x, last, y - 1):
                self.long_runs[len(self.long_runs) - 1] = Box(x, above.ymin, last, y), state
            else:
                self.charge(20 * max(abs(x), abs(y), abs(last)).bit_length() * (<object>planes_with(state)).bit_count())
                self.long_runs.append((Box(x, y, last, y), state))
        if action == NEXT_ROW:
            x, y = self.left_square * SQUARE + self.left_column - 16, y + length
        else:
            x += length
        self.square_x, self.column = divmod(x + 16, SQUARE)
        self.square_y, self.row = divmod(y + 16, SQUARE)
        self.known_bands = self.known_bodies = 0
        return PyErr_CheckSignals()

    cdef int long_digit(self, int digit) except -1:
        if self.long_count is None:
            self.long_count, self.count, self.count_scale = self.count, 0, 1
        self.count, self.count_scale = self.count * 10 + digit, self.count_scale * 10
        if self.digits % SHORT_DIGITS == 0 or self.digits > 300:
            self.carry()
        return 0

    cdef int carry(self) except -1:
        """Moves the last digits of a long count from C to Python."""
        self.long_count, self.count, self.count_scale = self.long_count * self.count_scale + self.count, 0, 1
        if self.digits > 300 and self.long_count > 2 * LIMIT + 1:
            check_limit(self.long_count, "a run count")
        return 0

    def draw(self, bytes text not None, Py_ssize_t start, bytes alphabet not None):
        if len(alphabet) != ALPHABET or start < 0:
            raise ValueError("not an alphabet, or not an offset")
        cdef const unsigned char *symbols = text
        cdef const unsigned char *actions = alphabet
        cdef Py_ssize_t index, prefixed = -1
        cdef int64_t length
        cdef int action, state
        for index in range(start, len(text)):
            self.offset = index
            action, state = actions[symbols[index]], 1
            if action == DIGIT:
                # Leading zeros do not count.
                self.digits += self.count != 0 or not 0 < self.digits <= SHORT_DIGITS
                if self.digits <= SHORT_DIGITS:
                    self.count = self.count * 10 + (symbols[index] - 48)
                else:
                    self.long_digit(symbols[index] - 48)
                continue
            if action == SKIP:
                continue
            if action == CAPITAL:
                if index == prefixed:
                    continue
                state = actions[CODES + symbols[index] - 64]
                action = LIVE if state else STOP
            elif action == PREFIX:
                if actions[symbols[index + 1]] == CAPITAL:  # The text ends in a zero byte.
                    prefixed = index + 1
                    state = actions[CODES + CAPITALS * (actions[PREFIXES + symbols[index]] & 15) + symbols[prefixed] - 64]
                else:
                    state = actions[PREFIXES + symbols[index]] >> 7
                action = LIVE if state else STOP
            length = self.count if 0 < self.digits <= SHORT_DIGITS else 1
            if action == STOP or length == 0 or (self.digits and symbols[index] == b"\n"):
                return index
            if self.digits > SHORT_DIGITS:
                self.carry()
                self.long_step(action, self.long_count, state)
                self.long_count = None
            elif action == LIVE:
                if length > LONG_RUN:
                    self.long_step(LIVE, length, state)
                else:
                    self.paint(length, planes_with(state))
            elif self.column > FAR or self.row > FAR:
                self.long_step(DEAD if action == DEAD else NEXT_ROW, length, 0)
            elif action == DEAD:
                self.column += length
            elif action == NEXT_ROW or (index > start and symbols[index - 1] != b"\n"):
                self.next_row(length)
            self.count = self.digits = 0
        return len(text)

    def plot(self, bytes text not None):
        cdef const unsigned char *symbols = text  # Ends in a zero byte, which stops every loop below.
        cdef Py_ssize_t index = 0, start, first_digit
        cdef int64_t value
        cdef int axis
        cdef list place = [0, 0]
        while True:
            while symbols[index] in b" \t\n":
                index += 1
            if index == len(text):
                return index
            self.offset = index
            for axis in range(2):
                start = index
                first_digit = index = index + (symbols[index] in b"+-")
                value = 0
                while is_digit(symbols[index]):
                    if index - first_digit < SHORT_DIGITS:
                        value = value * 10 + (symbols[index] - 48)
                    index += 1
                if index == first_digit:
                    return self.offset
                if index - first_digit <= SHORT_DIGITS:
                    place[axis] = -value if symbols[start] == b"-" else value
                elif index - first_digit <= 1000:
                    place[axis] = check_limit(int(text[start:index]), "a position")
                else:
                    check_limit(LIMIT + 1, "a position")
                start = index
                while symbols[index] in b" \t":
                    index += 1
                if axis == 0 and symbols[index] == b",":
                    index += 1
                    while symbols[index] in b" \t":
                        index += 1
                if axis == 0 and index == start:
                    return self.offset
            if index < len(text) and symbols[index] != b"\n":
                return self.offset
            self.square_x, self.column = divmod(place[0] + 16, SQUARE)
            self.square_y, self.row = divmod(place[1] + 16, SQUARE)
            self.known_bands = self.known_bodies = 0
            self.paint(1, 1)

    def finish(self):
        self.known_bands = self.known_bodies = 0
        self.band = [None] * PLANES
        nodes = {}
        planes = [self.root_of(bands, nodes) for bands in self.bands]
        for box, state in self.long_runs:
            cells = rectangle(box)
            for plane in range(PLANES):
                if planes_with(state) >> plane & 1:
                    planes[plane] = union(planes[plane], cells)
        return tuple(planes)

    cdef object root_of(self, dict bands, dict nodes):
        places = [(x, y) for y, band in bands.items() for x in band]
        while len(places) > 4:
            places = {((x + 1) // 3, (y + 1) // 3) for x, y in places}
            self.charge(len(places))
        squares = {}
        while bands:
            y, band = bands.popitem()
            PyErr_CheckSignals()
            for x, body in band.items():
                node = nodes.get(body)
                if node is None:
                    node = nodes[body] = from_tiles(body)
                squares[x, y] = node
        return from_squares(squares)
