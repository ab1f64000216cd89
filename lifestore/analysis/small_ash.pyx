# cython: boundscheck=False, wraparound=False
"""Settles a small state into common objects, exactly, and in far less time than ash.py needs for one test.

The state is run until its population repeats, and then cut into islands that are periodic alone. If none of those
ever comes near another, that is the ash. Run backwards, it gives every earlier state that was settled too. So the
first of them follows the last step at which the state differs from it.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdint cimport INT64_MAX, int64_t, uint16_t
from libc.string cimport memcmp

from lifestore.analysis.sparse cimport ROW, Numbers, are_near, as_part, cells_of, stepped, x_of, y_of
from lifestore.engine.kernel.kernels cimport Kernel
from lifestore.engine.tiles.plane cimport Plane
from lifestore.engine.tiles.small cimport advance, plane_of, population_of, squares_on
from lifestore.tree.forests.table cimport trailing_zeros
from lifestore.tree.node cimport Node
from lifestore.tree.squares cimport Square, Squares, squares_of

from lifestore.analysis import sparse
from lifestore.analysis.islands import NEAR
from lifestore.analysis.orbits import Body

cdef enum:
    STRIDE = 24                # A multiple of most periods. Five strides cover the pentadecathlon's too.
    MOST_SQUARES = 400
    MOST_LEVEL = 12            # So that every cell stays within the coordinates of `sparse`.
    MOST_CELLS = 4000
    MOST_WORK = 1_500_000      # Cells times strides.
    MOST_ISLAND_CELLS = 200
    MOST_FAILURES = 30
    MOST_KNOWN = 100_000
    NEVER = -1


@cython.final
cdef class Known:
    cdef object orbit
    cdef list phases
    cdef int64_t period, dx, dy
    cdef int64_t box[4]

    def __cinit__(self, orbit):
        self.orbit, self.phases, self.box = orbit, orbit.phases, orbit.bounds
        self.period, self.dx, self.dy = orbit.period, orbit.dx, orbit.dy


@cython.final
@cython.freelist(64)
cdef class Placed:
    """A known object whose first phase lies at (x, y) at time 0."""

    cdef Known known
    cdef int64_t x, y

    cdef inline bytes at(self, int64_t time, int64_t *x, int64_t *y):
        cdef int64_t laps = time // self.known.period
        cdef tuple phase = self.known.phases[time - laps * self.known.period]
        x[0], y[0] = self.x + <int64_t>phase[1] + laps * self.known.dx, self.y + <int64_t>phase[2] + laps * self.known.dy
        return phase[0]

    cdef tuple part(self, int64_t time):
        cdef int64_t x, y
        shape = self.at(time, &x, &y)
        return shape, x, y


@cython.final
cdef class Catalogue:
    cdef Kernel kernel
    cdef bytes table
    cdef object orbit_of
    cdef dict known

    def __init__(self, Kernel kernel not None, bytes table not None, orbit_of):
        self.kernel, self.table, self.orbit_of, self.known = kernel, table, orbit_of, {}

    cdef Placed place(self, tuple part):
        cdef Placed placed = Placed.__new__(Placed)
        shape, placed.x, placed.y = part
        placed.known = self.known.get(shape)
        if placed.known is None:
            if (orbit := self.orbit_of(shape)) is None:
                return None
            if len(self.known) >= MOST_KNOWN:
                self.known = {}
            placed.known = self.known[shape] = Known(orbit)
        return placed


cdef Numbers cells_in(Squares squares):
    cdef Numbers cells = Numbers()
    cdef Square *square
    cdef uint16_t bits
    cdef size_t n
    cdef int tile, row
    for n in range(squares.count):
        square = squares.items + n
        for tile in range(9):
            for row in range(16):
                bits = square.tiles[tile][row]
                while bits:
                    cells.add((48 * square.y + tile // 3 * 16 + row - 16) * ROW + 48 * square.x + tile % 3 * 16 + trailing_zeros(bits) - 16)
                    bits &= bits - 1
    cells.sort()
    return cells


cdef inline bint fly_together(Known a, Known b) noexcept:
    return a.dx * b.period == b.dx * a.period and a.dy * b.period == b.dy * a.period


cdef int64_t last_contact(Placed a, Placed b, int64_t since) except? -2:
    # The last time from `since` on at which the two are near, counted from `since`. Of two that fly together,
    # it only tells whether there is one.
    cdef int64_t period = a.known.period * b.known.period, first = since, last = INT64_MAX, low, high, speed, time
    cdef int64_t x, y, other_x, other_y
    cdef int axis
    for axis in range(2):
        # As seen from the first, the second's box overlaps its own while it has moved from `low` to `high`.
        speed = b.known.dy * a.known.period - a.known.dy * b.known.period if axis else b.known.dx * a.known.period - a.known.dx * b.known.period
        low = high = a.y - b.y if axis else a.x - b.x
        low, high = low + a.known.box[axis] - b.known.box[axis + 2], high + a.known.box[axis + 2] - b.known.box[axis]
        if speed < 0:
            low, high, speed = -high, -low, -speed
        if speed:
            first, last = max(first, -(-low * period // speed)), min(last, high * period // speed)
        elif not low <= 0 <= high:
            return NEVER
    for time in range(first + period - 1 if last == INT64_MAX else last, first - 1, -1):
        shape, other = a.at(time, &x, &y), b.at(time, &other_x, &other_y)
        if are_near(shape, other, other_x - x, other_y - y):
            return time - since
    return NEVER


cdef int64_t last_crossing(list bodies, int64_t since) except? -2:
    # The same, of all that do not fly together.
    cdef int64_t last = NEVER
    cdef Placed ship, other
    for ship in bodies:
        if ship.known.dx or ship.known.dy:
            for other in bodies:
                if not fly_together(ship.known, other.known):
                    last = max(last, last_contact(ship, other, since))
    return last


cdef inline bint boxes_overlap(Placed a, Placed b) noexcept:
    return (
        a.x + a.known.box[0] <= b.x + b.known.box[2] and b.x + b.known.box[0] <= a.x + a.known.box[2]
        and a.y + a.known.box[1] <= b.y + b.known.box[3] and b.y + b.known.box[1] <= a.y + a.known.box[3]
    )


cdef list periodic_bodies(Catalogue catalogue, Numbers cells):
    # Islands that fly together and are ever near are one body. None if some body does not repeat.
    cdef list bodies = [], group
    cdef Placed body, other
    cdef Py_ssize_t n
    for part in sparse.islands(as_part(cells.at, cells.count), NEAR, _no_poll):
        if len(part[0]) > 8 * MOST_ISLAND_CELLS or (body := catalogue.place(part)) is None:
            return None
        n = 0
        while n < len(bodies):
            other = <Placed>bodies[n]
            if boxes_overlap(body, other) and fly_together(body.known, other.known) and last_contact(body, other, 0) != NEVER:
                del bodies[n]
                if (body := catalogue.place(sparse.union([body.part(0), other.part(0)]))) is None:
                    return None
                n = 0
            else:
                n += 1
        bodies.append(body)
    return bodies


def _no_poll():
    pass


cdef long population_at(list bodies, int64_t time) except -1:
    cdef int64_t x, y
    cdef long size = 0
    cdef Placed body
    for body in bodies:
        size += len(body.at(time, &x, &y))
    return size // 8


cdef bint add_up_to(list bodies, int64_t time, Numbers cells) except -1:
    if population_at(bodies, time) != cells.count:
        return False
    cdef Numbers theirs = Numbers()
    cdef int64_t x, y
    cdef Py_ssize_t n
    cdef Placed body
    cdef bytes shape
    for body in bodies:
        shape = body.at(time, &x, &y)
        for n in range(len(shape) // 8):
            theirs.add(cells_of(shape)[n] + y * ROW + x)
    theirs.sort()
    return not cells.count or memcmp(theirs.at, cells.at, 8 * cells.count) == 0


@cython.final
cdef class Settled:
    cdef readonly int64_t steps
    cdef Catalogue catalogue
    cdef list ash
    cdef int64_t ash_steps
    cdef Numbers cells

    def root(self):
        cdef Squares squares = Squares()
        cdef int64_t x, y
        cdef Py_ssize_t n
        for n in range(self.cells.count):
            x, y = x_of(self.cells.at[n]) + 16, y_of(self.cells.at[n]) + 16
            squares.add(x // 48, y // 48).tiles[y % 48 // 16 * 3 + x % 48 // 16][y % 16] = 1 << x % 16
        return squares.root()

    def bodies(self):
        placed = [self.catalogue.place((<Placed>body).part(self.steps - self.ash_steps)) for body in self.ash]
        return [Body((<Placed>body).known.orbit, (<Placed>body).x, (<Placed>body).y) for body in placed]

    cdef int find_first(self, Squares start, Numbers populations) except -1:
        cdef int64_t sample = populations.count - 1, time, last
        while sample and populations.at[sample] == population_at(self.ash, STRIDE * sample - self.ash_steps):
            sample -= 1
        time = STRIDE * sample
        if time:
            plane = plane_of(start, self.catalogue.kernel)
            advance(plane, time, INFINITY)
            start = squares_on(plane)
        cdef Numbers cells = cells_in(start)
        last = time + last_crossing(self.ash, time - self.ash_steps)
        while self.cells is None or time <= last + 1:
            if not add_up_to(self.ash, time - self.ash_steps, cells):
                self.cells = None
            elif self.cells is None:
                self.cells, self.steps = cells, time
            cells, time = stepped(cells, self.catalogue.table, None, None, None), time + 1
        return 0


cdef inline bint repeats(Numbers populations, int strides) noexcept:
    cdef const int64_t *last = populations.at + populations.count - 1
    return populations.count > 2 * strides and last[0] == (last - strides)[0] == (last - 2 * strides)[0]


def settle(Catalogue catalogue not None, Node root not None, int64_t most_steps):
    cdef Squares start = squares_of(root, MOST_SQUARES) if root.level <= MOST_LEVEL and root.population <= MOST_CELLS else None
    cdef Numbers populations = Numbers()
    cdef int64_t time = 0, next_try = 0, work = 0, last
    cdef long population = root.population if start is not None else 0
    cdef int failures = 0
    cdef Settled settled
    if start is None:
        return None
    cdef Plane plane = plane_of(start, catalogue.kernel)
    while time <= most_steps and population <= MOST_CELLS and work <= MOST_WORK and failures < MOST_FAILURES:
        populations.add(population)
        if time >= next_try and (time == 0 or repeats(populations, 1) or repeats(populations, 5)):
            if (ash := periodic_bodies(catalogue, cells_in(squares_on(plane)))) is None:
                next_try, failures = time + STRIDE * failures, failures + 1
            elif (last := last_crossing(ash, 0)) != NEVER:
                next_try = time + min(last, 4 * STRIDE + time // 4)
            else:
                settled = Settled.__new__(Settled)
                settled.catalogue, settled.ash, settled.ash_steps = catalogue, ash, time
                settled.find_first(start, populations)
                return settled
        advance(plane, STRIDE, INFINITY)
        time, population = time + STRIDE, population_of(plane)
        work += population
        PyErr_CheckSignals()
    return None
