"""The census: which objects a settled state is made of."""

import sys
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ..engine.context import Context, new_context
from ..engine.watch import Task
from ..errors import InputError, LimitError
from ..pattern import Pattern
from ..rules import Rule
from . import sparse
from .apgcodes import apgcode, prefix
from .arguments import check_pattern, obstacle_to_objects
from .ash import MAX_SETTLED_CELLS, settle_small, take_apart
from .names import name_of
from .orbits import MAX_PERIOD, Orbit, Orbits
from .recurrence import unmarked
from .separation import separate


@dataclass(frozen=True)
class CensusEntry:
    """One kind of object, in any phase and orientation. `name` is its common name, if it has one."""

    apgcode: str
    name: str | None
    count: int

    def to_json(self) -> dict[str, Any]:
        return {"apgcode": self.apgcode, "name": self.name, "count": self.count}


def _code(orbit: Orbit, orbits: Orbits) -> str:
    shapes = [shape for shape, _, _ in orbit.phases]
    oversized = f"ov_{prefix(orbit.period, orbit.moves, sparse.population(shapes[0]))}"
    return apgcode(shapes, orbit.moves, orbits.rule, orbits.poll) or oversized


@lru_cache(maxsize=20_000)
def _common_objects(orbit: Orbit, rule: Rule) -> list[tuple[str, str | None]]:
    orbits = Orbits(rule, lambda: None, sys.maxsize)
    return [(code := _code(each, orbits), name_of(code, rule)) for each in separate(orbit, orbits)]


def _rank(item: tuple[tuple[str, str | None], int]) -> tuple[int, str]:
    return -item[1], item[0][0]


def census(pattern: Pattern) -> list[CensusEntry]:
    """The objects of a settled state, commonest first. Raises InputError if it has not settled."""
    pattern = unmarked(given := check_pattern(pattern))
    if obstacle := obstacle_to_objects(given._root, given.rule):
        raise InputError(
            f"a census does not apply to {obstacle}",
            "it takes Life-like, History and Super rules on the unbounded plane; `analyze` takes any rule",
        )
    if pattern.population > MAX_SETTLED_CELLS:
        raise LimitError(
            f"a census is limited to {MAX_SETTLED_CELLS:,} live cells, and this state has more",
            "take it of one region at a time, with --region",
        )
    if (small := settle_small(pattern._root, pattern.rule, 0)) and not small.steps:
        codes: Counter[tuple[str, str | None]] = Counter()
        for body in small.bodies():
            for code in _common_objects(body.orbit, pattern.rule):
                codes[code] += 1
        return [CensusEntry(*code, count) for code, count in sorted(codes.items(), key=_rank)]
    context = new_context()
    with context.watch.task(Task("counting", population=pattern.population)):
        return _counted(pattern, context)


def _counted(pattern: Pattern, context: Context) -> list[CensusEntry]:
    bodies = take_apart(pattern._root, pattern.rule, context)
    if bodies is None:
        raise InputError(
            "this state has not settled into still lifes, oscillators and escaping ships",
            f"run `lifestore evolve REF --until-stable` first; guns, puffers and periods over {MAX_PERIOD:,}"
            " never settle",
        )
    orbits = Orbits(pattern.rule, context.poll, sys.maxsize)
    objects: Counter[Orbit] = Counter()
    for orbit, count in Counter(body.orbit for body in bodies).items():
        for each in separate(orbit, orbits):
            objects[each] += count
    codes: Counter[str] = Counter()
    for orbit, count in objects.items():
        codes[_code(orbit, orbits)] += count
    ranked = sorted(codes.items(), key=lambda item: (-item[1], item[0]))
    return [CensusEntry(code, name_of(code, pattern.rule), count) for code, count in ranked]
