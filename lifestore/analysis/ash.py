"""Takes a state apart into periodic bodies that never disturb each other, if it is made of such.

Guessing and proving are kept apart. The guess is that each island of cells is a body; where that fails, the
neighbourhood is evolved to see what belongs together. The proof, in `encounters`, trusts none of that.
"""

from collections import defaultdict
from collections.abc import Sequence
from math import lcm

from ..rules import Rule
from ..tree.cells import placed_nodes
from ..tree.geometry import side
from ..tree.node import Node
from . import sparse
from .encounters import collisions, companions, fleets
from .orbits import MAX_PERIOD, Body, Orbits, OutOfWork, Poll, joined, moved
from .sparse import Part

MAX_POPULATION = 2_500_000
_ALLOWANCE = 20_000_000
_ALLOWANCE_PER_CELL = 16
_WORK_PER_SQUARE = 10
_QUICK_PERIOD = 8
_WATCHES = (16, 64, 256, MAX_PERIOD)
_MAX_COMMON_PERIOD = 64 * MAX_PERIOD
_MAX_ROUNDS = 16
_BLOCK = side(1)

TOUCHING = ((1, 0), (-1, 1), (0, 1), (1, 1))
_NEAR = [(dx, dy) for dy in range(3) for dx in range(-2, 3) if (dy, dx) > (0, 0)]

Square = tuple[int, int]


def _closed_up(starts: set[int]) -> dict[int, int]:
    """Small coordinates for rows or columns of blocks: every gap becomes one block wide."""
    places, place, previous = {}, 0, None
    for start in sorted(starts):
        place += _BLOCK if previous == start - _BLOCK else 2 * _BLOCK
        places[start], previous = place, start
    return places


def islands_of(root: Node, poll: Poll, links: Sequence[tuple[int, int]] = _NEAR) -> list[Part]:
    """By default, the groups of cells that are too far apart to affect each other in the next step."""
    bands = defaultdict(list)
    for count, (x, y, block) in enumerate(placed_nodes(root, 1)):
        bands[y].append((x, block.body))
        if count % 256 == 0:
            poll()
    columns, rows = _closed_up({x for band in bands.values() for x, _ in band}), _closed_up(set(bands))
    poll()
    cells = sparse.from_blocks(
        [(rows[y], [(columns[x], body) for x, body in sorted(bands[y])]) for y in rows]
    )
    dx, dy = ({place // _BLOCK: start - place for start, place in axis.items()} for axis in (columns, rows))
    parts = sparse.islands(cells, links, poll)
    for index, (shape, x, y) in enumerate(parts):
        parts[index] = shape, x + dx[x // _BLOCK], y + dy[y // _BLOCK]
        if index % 4096 == 0:
            poll()
    return parts


def _districts(suspects: Sequence[Part], size: int, orbits: Orbits) -> dict[Square, int]:
    """The squares of this size at and around the suspects, numbered alike where they adjoin."""
    squares: set[Square] = set()
    for shape, x, y in suspects:
        width, height = sparse.size(shape)
        columns = range(x // size - 1, (x + width) // size + 2)
        rows = range(y // size - 1, (y + height) // size + 2)
        orbits.spend(_WORK_PER_SQUARE * len(columns) * len(rows))
        squares.update((column, row) for column in columns for row in rows)
    numbers: dict[Square, int] = {}
    for start in sorted(squares):
        if start not in numbers:
            numbers[start] = number = len(numbers)
            district = [start]
            for column, row in district:
                orbits.tick()
                for square in (column - 1, row), (column + 1, row), (column, row - 1), (column, row + 1):
                    if square in squares and square not in numbers:
                        numbers[square] = number
                        district.append(square)
    return numbers


def _watch(crowd: Sequence[Part], steps: int, orbits: Orbits) -> list[Body] | None:
    """The bodies that make up a crowd, judging by the families that it forms in so many steps."""
    if steps * sum(sparse.population(shape) for shape, _, _ in crowd) > orbits.allowance:
        raise OutOfWork
    _, left, top = crowd[0]
    start = sparse.union(moved(crowd, -left, -top))
    families = sparse.Families(sparse.islands(start, TOUCHING, orbits.poll), orbits.table)
    for _ in range(steps):
        orbits.spend(families.population)
        families.step()
    # Only now does each spark, and each glider inside an oscillator, belong to the family that makes it.
    earlier = []
    for shape, x, y in sorted(families.parts(orbits.poll), key=lambda part: -len(part[0])):
        if not (orbit := orbits.find(shape, steps)):
            return None
        earlier.append((Body(orbit, x, y).at(-steps), orbit.period))
    parts = [part for part, _ in earlier]
    if sum(len(shape) for shape, _, _ in parts) != len(start[0]) or sparse.union(parts) != start:
        return None
    return [
        Body(orbit, left + x, top + y)
        for (shape, x, y), period in earlier
        if (orbit := orbits.find(shape, period))
    ]


def _explain(bodies: list[Body], suspects: list[Part], least_steps: int, orbits: Orbits) -> list[Body] | None:
    """All the bodies, the suspects included. Where a watch fails, a wider district is watched for longer."""
    for steps in (steps for steps in _WATCHES if steps >= least_steps):
        if not suspects:
            break
        districts = _districts(suspects, steps, orbits)
        residents: dict[int, list[Body]] = defaultdict(list)
        elsewhere: list[Body] = []
        restless = defaultdict(list)
        for part in suspects:
            restless[districts[part[1] // steps, part[2] // steps]].append(part)
        for body in bodies:
            orbits.tick()
            district = districts.get((body.x // steps, body.y // steps))
            (elsewhere if district is None else residents[district]).append(body)
        bodies, suspects = elsewhere, []
        for district, parts in restless.items():
            crowd = [*parts, *(body.at(0) for body in residents[district])]
            found = _watch(crowd, steps, orbits)
            if found is None and steps < MAX_PERIOD:
                suspects += parts
            elif found is None:
                # Gliders can take longer than any watch to cross a large object, which still repeats.
                shape, x, y = joined(crowd)
                if not (orbit := orbits.find(shape, steps)):
                    return None
                found = [Body(orbit, x, y)]
            bodies += found or residents[district]
    return bodies


def _without(bodies: list[Body], indices: set[int]) -> list[Body]:
    return [body for index, body in enumerate(bodies) if index not in indices]


def _merged(bodies: list[Body], groups: list[list[int]], orbits: Orbits) -> tuple[list[Body], list[Part]]:
    """The bodies with each group made one, and the groups that are not periodic as one."""
    merged, suspects = _without(bodies, {index for group in groups for index in group}), []
    for group in groups:
        orbits.tick()
        shape, x, y = joined([bodies[index].at(0) for index in group])
        period = lcm(*(bodies[index].orbit.period for index in group))
        if orbit := orbits.find(shape, min(period, _MAX_COMMON_PERIOD)):
            merged.append(Body(orbit, x, y))
        else:
            suspects.append((shape, x, y))
    return merged, suspects


def _take_apart(root: Node, orbits: Orbits) -> list[Body] | None:
    bodies: list[Body] = []
    suspects: list[Part] = []
    for shape, x, y in islands_of(root, orbits.poll):
        orbits.tick()
        if orbit := orbits.find(shape, _QUICK_PERIOD):
            bodies.append(Body(orbit, x, y))
        else:
            suspects.append((shape, x, y))
    least_steps = 0
    for _ in range(_MAX_ROUNDS):
        if (explained := _explain(bodies, suspects, least_steps, orbits)) is None:
            return None
        bodies = explained
        by_velocity = fleets(bodies, orbits.poll)
        if groups := [group for fleet in by_velocity.values() for group in companions(bodies, fleet, orbits)]:
            bodies, suspects = _merged(bodies, groups, orbits)
            continue
        # A collision may yet be the working of an oscillator, such as a glider that goes round a loop.
        colliding: set[int] = set()
        for time, group in collisions(bodies, by_velocity, orbits):
            if time >= MAX_PERIOD:
                return None
            least_steps = max(least_steps, time + 1)
            colliding.update(group)
        if not colliding:
            return bodies
        bodies, suspects = _without(bodies, colliding), [bodies[index].at(0) for index in sorted(colliding)]
    return None


def take_apart(root: Node, rule: Rule, poll: Poll) -> list[Body] | None:
    """The bodies of a settled state, or None if it is not settled or is past the limits."""
    if root.population > MAX_POPULATION:
        return None
    try:
        return _take_apart(root, Orbits(rule, poll, _ALLOWANCE + _ALLOWANCE_PER_CELL * root.population))
    except OutOfWork:
        return None
