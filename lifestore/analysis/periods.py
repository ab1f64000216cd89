"""Whether a whole state comes back, in place or moved, and after how long."""

from dataclasses import dataclass
from math import gcd
from typing import Any, Literal

from ..engine.context import Context, new_context
from ..engine.watch import Task
from ..errors import InputError, LimitError
from ..pattern import Pattern
from ..rules import is_plain
from ..tree.limits import check_limit
from . import apgcodes
from .arguments import check_pattern
from .islands import islands_of
from .names import name_of
from .orbits import Orbits, OutOfWork, joined
from .recurrence import Future, Recurrence, first_unmarked, moved_root, search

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
    """None also if the object is too large to spell out, or its rule is not one that apgcodes describe."""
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


def _apgcode(pattern: Pattern, period: int, moves: bool, context: Context) -> str | None:
    box = pattern.bbox
    if (
        not box
        or not is_plain(pattern.rule)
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

    By default it looks 10,000 generations ahead, or less far if the state grows explosively. Of History
    and Super marks, only state 6 counts.
    """
    check_pattern(pattern)
    reach = DEFAULT_MAX_PERIOD if max_period is None else check_limit(max_period, "the longest period")
    if reach < 1:
        raise InputError(f"a period cannot be {reach:,}", "periods start at 1")
    if reach > _LIMIT:
        raise LimitError("the longest period is past the limit of 10^12", "give a lower --max-period")
    context = new_context()
    if not (pattern := first_unmarked(pattern, context)):
        return Analysis("empty", None, None, None, None, 0)
    with context.watch.task(Task("analyzing", 0, reach)):
        far = Future(pattern, context)
        found = _search(far, reach, max_period is None, context)
    far.trajectory.finish()
    return found


def _comes_back(pattern: Pattern, context: Context, found: Recurrence) -> bool:
    return moved_root(Future(pattern, context).at(found.steps), -found.dx, -found.dy) == pattern._root


def _search(far: Future, reach: int, may_give_up: bool, context: Context) -> Analysis:
    pattern = far.start
    for state, found in search(far, reach, context):
        time = state.generation - pattern.generation
        if not state and not far.at(time + 1):  # Larger than Life can fill an empty grid.
            break
        if found:
            if found.steps == time or _comes_back(pattern, context, found):
                return _periodic(pattern, context, *found)
            break  # It has fallen into a cycle that it is no part of.
        if may_give_up and state.population > _GROWTH_FACTOR * pattern.population + _GROWTH_MARGIN:
            return Analysis("unknown", None, None, None, None, time)
    return Analysis("unknown", None, None, None, None, reach)
