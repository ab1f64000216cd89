"""Whether a whole state comes back, in place or moved, and after how long."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from math import gcd
from typing import Any, Literal, NamedTuple

from ..engine.context import Context, new_context
from ..engine.trajectory import Trajectory
from ..engine.watch import Task
from ..errors import InputError, LimitError
from ..pattern import Pattern
from ..tree.convert import shift
from ..tree.geometry import Box, bounding_box
from ..tree.limits import check_limit
from ..tree.node import Node
from . import apgcodes
from .arguments import check_pattern
from .islands import islands_of
from .names import name_of
from .orbits import Orbits, OutOfWork, joined

DEFAULT_MAX_PERIOD = 10_000
_LIMIT = 10**12
_GROWTH_FACTOR, _GROWTH_MARGIN = 10, 100_000

Kind = Literal["empty", "still life", "oscillator", "spaceship", "unknown"]


@dataclass(frozen=True)
class Analysis:
    """What a state is as a whole. If it is `unknown`, it has no period of up to `searched` generations."""

    kind: Kind
    period: int | None
    displacement: tuple[int, int] | None
    """How far right and down it moves in one period."""
    apgcode: str | None
    """None also if the object is too large to spell out."""
    name: str | None
    searched: int

    @property
    def speed(self) -> str | None:
        """A spaceship's speed as it is usually written: `c/4`, `2c/5`, or `(2,1)c/6` if it is oblique."""
        if not self.period or not self.displacement or not any(self.displacement):
            return None
        divisor = gcd(*self.displacement, self.period)
        less, more = sorted(abs(distance) // divisor for distance in self.displacement)
        cells = f"({more},{less})" if 0 < less < more else "" if more == 1 else str(more)
        return f"{cells}c" + (f"/{self.period // divisor}" if self.period > divisor else "")

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "period": self.period,
            "displacement": self.displacement and [str(distance) for distance in self.displacement],
            "speed": self.speed,
            "apgcode": self.apgcode,
            "name": self.name,
            "searched": str(self.searched),
        }


class _Sighting(NamedTuple):
    time: int
    x: int
    y: int
    key: bytes


class _Sightings:
    """States that were seen, to be recognised wherever they turn up again. Only their hashes are kept."""

    def __init__(self) -> None:
        self._by_outline: dict[tuple[int, int, int], list[_Sighting]] = defaultdict(list)

    def add(self, root: Node, time: int) -> None:
        if box := bounding_box(root):
            self._by_outline[root.population, box.width, box.height].append(
                _Sighting(time, *box[:2], root.key)
            )

    def match(self, root: Node, box: Box, time: int) -> tuple[int, int, int] | None:
        """The steps since the same cells were last seen, and how far they have moved."""
        keys = {(0, 0): root.key}
        for seen in reversed(self._by_outline.get((root.population, box.width, box.height), ())):
            dx, dy = box.xmin - seen.x, box.ymin - seen.y
            if (dx, dy) not in keys:
                keys[dx, dy] = shift(root, -dx, -dy).key
            if keys[dx, dy] == seen.key:
                return time - seen.time, dx, dy
        return None


def _trajectory(pattern: Pattern, context: Context) -> Trajectory:
    return Trajectory(pattern._root, pattern.rule, context.shared_by(2), pattern._edges)


def _strides(
    near: Trajectory, far: Trajectory, max_period: int, first: _Sightings
) -> Iterator[tuple[int, Node]]:
    """Ever later states, each no more steps past the last than `first` has states from the start.

    So every period is the time from one of those to one of these, and a search to n sees about √n states.
    """
    first.add(near.at(0), 0)
    stride, time = 1, 0
    while time < max_period:
        if time >= 4 * stride * stride:
            for early in range(stride, 2 * stride):
                first.add(near.at(early), early)
            stride *= 2
        time += min(stride, max_period - time)
        yield time, far.at(time)


def _comes_back(pattern: Pattern, context: Context, period: int, dx: int, dy: int) -> bool:
    return shift(_trajectory(pattern, context).at(period), -dx, -dy) == pattern._root


def _apgcode(pattern: Pattern, period: int, moves: bool, context: Context) -> str | None:
    box = pattern.bbox
    if (
        not box
        or max(box.width, box.height) > apgcodes.MAX_APGCODE_SIDE
        or pattern.population > apgcodes.MAX_CELLS
    ):
        return None
    orbits = Orbits(pattern.rule, context.poll, apgcodes.MAX_CELLS)
    try:
        orbit = orbits.find(joined(islands_of(pattern._root, orbits.poll))[0], period)
    except OutOfWork:
        return None
    phases = [shape for shape, _, _ in orbit.phases] if orbit else []
    return apgcodes.apgcode(phases, moves, pattern.rule, orbits.poll) if phases else None


def _periodic(pattern: Pattern, context: Context, period: int, dx: int, dy: int) -> Analysis:
    kind: Kind = "spaceship" if dx or dy else "oscillator" if period > 1 else "still life"
    code = _apgcode(pattern, period, kind == "spaceship", context)
    return Analysis(kind, period, (dx, dy), code, code and name_of(code, pattern.rule), period)


def analyze(pattern: Pattern, *, max_period: int | None = None) -> Analysis:
    """Finds the least period of a whole state, and how far it moves in that time.

    By default it looks 10,000 generations ahead, or less far if the state grows explosively.
    """
    check_pattern(pattern)
    reach = DEFAULT_MAX_PERIOD if max_period is None else check_limit(max_period, "the longest period")
    if reach < 1:
        raise InputError(f"a period cannot be {reach:,}", "periods start at 1")
    if reach > _LIMIT:
        raise LimitError("the longest period is past the limit of 10^12", "give a lower --max-period")
    if not pattern:
        return Analysis("empty", None, None, None, None, 0)
    context = new_context()
    with context.watch.task(Task("analyzing", 0, reach)):
        far = _trajectory(pattern, context)
        found = _search(pattern, far, reach, max_period is None, context)
    far.finish()
    return found


def _search(pattern: Pattern, far: Trajectory, reach: int, may_give_up: bool, context: Context) -> Analysis:
    first = _Sightings()
    for time, root in _strides(_trajectory(pattern, context), far, reach, first):
        if not (box := bounding_box(root)):
            break
        if found := first.match(root, box, time):
            if found[0] == time or _comes_back(pattern, context, *found):
                return _periodic(pattern, context, *found)
            break  # It has fallen into a cycle that it is no part of.
        if may_give_up and root.population > _GROWTH_FACTOR * pattern.population + _GROWTH_MARGIN:
            return Analysis("unknown", None, None, None, None, time)
    return Analysis("unknown", None, None, None, None, reach)
