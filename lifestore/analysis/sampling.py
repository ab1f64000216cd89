"""Population and bounding box over the generations of a history."""

from __future__ import annotations

from dataclasses import dataclass
from decimal import Context
from typing import TYPE_CHECKING, Any

from ..engine.context import new_context
from ..engine.watch import Task
from ..errors import InputError, LimitError
from ..history.revisions import timeline_of
from ..model import box_json
from ..pattern import Pattern, Region
from ..tree.geometry import Box
from ..tree.limits import check_limit
from .spans import span

if TYPE_CHECKING:
    from ..store import Store

MAX_SAMPLES = 100_000
_DEFAULT_STEPS = 1000


@dataclass(frozen=True)
class Sample:
    generation: int
    population: int
    bbox: Box | None

    def to_json(self) -> dict[str, Any]:
        return {
            "generation": str(self.generation),
            "population": str(self.population),
            "bbox": box_json(self.bbox),
        }


def _linear(start: int, end: int, count: int) -> list[int]:
    return [start + (end - start) * index // (count - 1) for index in range(count)]


def _logarithmic(start: int, end: int, count: int) -> list[int]:
    """Equal ratios, but at least one generation apart. Decimals give the same numbers on every platform."""
    if (
        end - start
    ) * 10**9 < start:  # Here the two spacings look alike, and ratios would need many more digits.
        return _linear(start, end, count)
    context = Context(prec=20)
    numbers = [start]
    while (left := count - len(numbers)) > 1:
        latest = numbers[-1]
        ratio = context.power(context.divide(end, latest or 1), context.divide(1, left))
        wanted = round(context.multiply(latest, ratio))
        numbers.append(min(max(wanted, latest + 1), end - left + 1))
    return [*numbers, end]


def sample(
    store: Store,
    revision: str,
    *,
    start: int | None = None,
    end: int | None = None,
    count: int = 200,
    log: bool = False,
    region: Region | None = None,
) -> list[Sample]:
    """Measures a history, or a region of it, at `count` generations from `start` to `end`, both included.

    They are evenly spaced, or with `log` in equal ratios. A range with fewer generations gives them all.
    """
    if check_limit(count, "the number of samples") < 2:
        raise InputError(f"{count:,} is too few samples", "ask for at least 2")
    if count > MAX_SAMPLES:
        raise LimitError(f"the number of samples is past the limit of {MAX_SAMPLES:,}", "ask for fewer")
    if region is not None:
        Pattern().crop(region)  # Refuses a bad one before any work.
    context = new_context()
    timeline = timeline_of(store, revision, context)
    start, end = span([timeline], start, end, _DEFAULT_STEPS)
    spacing = _logarithmic if log else _linear
    samples = []
    with context.watch.task(Task(revision, start, end)) as task:
        for number in range(start, end + 1) if end - start < count else spacing(start, end, count):
            if region is None:
                samples.append(Sample(number, *timeline.measure(number)))
            else:
                inside = timeline.pattern(number).crop(region)
                samples.append(Sample(number, inside.population, inside.bbox))
            task.generation = number
            context.poll()
    timeline.finish()
    return samples
