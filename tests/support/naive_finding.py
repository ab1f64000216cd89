"""Finding, replacing and connecting, one cell at a time, on dicts of states."""

from itertools import product

from .naive_states import inside

TURNS = {
    "identity": lambda x, y: (x, y),
    "90": lambda x, y: (-y, x),
    "180": lambda x, y: (-x, -y),
    "270": lambda x, y: (y, -x),
    "flip-x": lambda x, y: (-x, y),
    "flip-y": lambda x, y: (x, -y),
    "swap-xy": lambda x, y: (y, x),
    "swap-xy-flip": lambda x, y: (-y, -x),
}


def placed(cells, orientation, dx=0, dy=0):
    turned = ((TURNS[orientation](*cell), state) for cell, state in cells.items())
    return {(x + dx, y + dy): state for (x, y), state in turned}


def around(cells, distance):
    steps = range(-distance, distance + 1)
    return {(x + i, y + j) for x, y in cells for i, j in product(steps, steps)}


def matches(cells, phases, border=1, mask=(), orientations=TURNS, torus=None):
    """For each (x, y, orientation, phase), how far the turned phase was moved."""
    found, taken = {}, set()
    for orientation, (phase, needle) in product(orientations, enumerate(phases)):
        live = placed(needle, orientation)
        wanted = live | placed(dict.fromkeys(around(needle, border) | set(mask), 0) | needle, orientation)
        first = min(live, key=lambda cell: cell[::-1])
        for x, y in cells:
            dx, dy = x - first[0], y - first[1]
            if all(cells.get(inside(torus, i + dx, j + dy), 0) == state for (i, j), state in wanted.items()):
                copy = placed(live, "identity", dx, dy)
                if (key := frozenset(copy.items())) not in taken:
                    taken.add(key)
                    found[(*map(min, zip(*copy, strict=True)), orientation, phase)] = dx, dy
    return found


def substituted(cells, found, old_phases, new_phases, torus=None):
    result, drawn = dict(cells), {}
    for (_, _, orientation, phase), move in found.items():
        for cell in placed(old_phases[phase], orientation, *move):
            result.pop(inside(torus, *cell), None)
        for cell, state in placed(new_phases[phase], orientation, *move).items():
            drawn[inside(torus, *cell)] = max(state, drawn.get(inside(torus, *cell), 0))
    return result | drawn


def components(cells, distance):
    left, found = set(cells), []
    while left:
        group = [left.pop()]
        for x, y in group:
            near = [(i, j) for i, j in left if abs(i - x) <= distance and abs(j - y) <= distance]
            left.difference_update(near)
            group += near
        found.append(frozenset((cell, cells[cell]) for cell in group))
    return found
