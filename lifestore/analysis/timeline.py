"""A history's state at any generation, as `REV@N` gives it, with the work shared between one and the next."""

from bisect import bisect_right
from time import perf_counter

from .. import revisions
from ..engine.evolution import Evolution
from ..errors import InputError, NotFoundError
from ..machine import resources
from ..pattern import Pattern
from ..quantities import check_limit
from ..store import Store
from ..stored_edges import StoredEdges
from ..tree.node import Node

_READING_ALLOWED = 3  # times the seconds spent evolving


class Timeline:
    """`sharers` is how many timelines are in use at once, and so divide the memory."""

    def __init__(self, store: Store, revision: str, sharers: int = 1) -> None:
        if not isinstance(store, Store):
            raise InputError(
                f"expected a Store, not a {type(store).__name__}", "get one from Store.open(path)"
            )
        self._database, allowed = store._database, resources()
        self._resources = allowed._replace(memory=allowed.memory // sharers)
        head = revisions.resolve(self._database, revision)
        with self._database.read():
            self._history = list(revisions.history(self._database, head))[::-1]
        self._numbers = [ancestor.generation.generation for ancestor in self._history]
        self.first, self.last = self._numbers[0], self._numbers[-1]
        self._evolution: Evolution | None = None
        self._spare_seconds = 0.0
        self._latest: Pattern | None = None
        self._kept: Pattern | None = None

    def keep_latest(self) -> None:
        """Holds on to the state that was last asked for, as a place to go back to."""
        self._kept = self._latest

    def at(self, number: int) -> Pattern:
        base = self._history[bisect_right(self._numbers, number) - 1]
        start = Pattern._of(base.root, base.generation.rule, base.generation.generation)
        # What was computed at or after the base's generation came from the base, so no edit lies between.
        for known in self._kept, self._latest:
            if known is not None and start.generation <= known.generation <= number:
                start = known
        if start is not self._latest:
            self._evolution = None
        self._latest = Pattern._of(self._advanced(start, number - start.generation), start.rule, number)
        return self._latest

    def _advanced(self, start: Pattern, steps: int) -> Node:
        if not steps:
            return start._root
        started = perf_counter()
        if self._evolution is None:
            self._spare_seconds = 0.0
            edges = StoredEdges(self._database, start.rule)
            root, taken = edges.leap(start._root, steps)
            if not (steps := steps - sum(edge.steps for edge in taken)):
                return root
            self._evolution = Evolution(root, start.rule, self._resources, edges)
        self._evolution.advance(steps)
        advanced = perf_counter()
        root = self._evolution.root()
        # The radix-2 stepper's states have to be converted. Where that is most of the cost, start afresh.
        self._spare_seconds += _READING_ALLOWED * (advanced - started) - (perf_counter() - advanced)
        if self._spare_seconds < 0 and self._evolution.engine == "radix-2":
            self._evolution = None
        return root


def span(
    timelines: list[Timeline], start: int | None, end: int | None, default_steps: int
) -> tuple[int, int]:
    """The first and last generation to cover: by default all of the histories, or else so many steps."""
    first = max(timeline.first for timeline in timelines)
    for number in start, end:
        if number is not None and check_limit(number, "a generation") < first:
            raise NotFoundError(
                f"generation {number:,} is before the history, which starts at {first:,}",
                "Life cannot be run backwards",
            )
    start = first if start is None else start
    if end is None:
        last = max(timeline.last for timeline in timelines)
        end = last if last > start else check_limit(start + default_steps, "a generation")
    if end < start:
        raise InputError(f"the range ends at {end:,}, before its start at {start:,}", "swap --from and --to")
    return start, end
