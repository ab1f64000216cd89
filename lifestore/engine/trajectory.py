"""One state after any number of steps, with the work shared between one question and the next."""

from time import perf_counter
from typing import NamedTuple

from ..rules import Rule
from ..tree.node import Node
from .context import Context
from .edges import EdgeSource
from .evolution import Evolution
from .watch import Task

_CONVERTING_ALLOWED = 3  # times the seconds spent evolving
_SECONDS_WORTH_SAVING = 0.1
_SAVING_SHARE = 0.05


class _Known(NamedTuple):
    steps: int
    root: Node


class Trajectory:
    """For one thread at a time. With `edges` it uses what is stored, and saves what was costly.

    Progress counts its steps from the generation `origin`.
    """

    def __init__(
        self, root: Node, rule: Rule, context: Context, edges: EdgeSource | None = None, origin: int = 0
    ) -> None:
        self._rule, self._context, self._edges, self._origin = rule, context, edges, origin
        self._start = self._kept = self._latest = _Known(0, root)
        self._evolution: Evolution | None = None
        """It is at the latest state."""
        self._spare_seconds = self._no_saving_before = 0.0

    def keep_latest(self) -> None:
        """Holds on to the state that was last asked for, as a place to go back to."""
        self._kept = self._latest

    def release(self, memory: int = 0) -> None:
        """Lets go of the engine's tables, if they take more than this."""
        if self._evolution and self._evolution.memory > memory:
            self._evolution = None

    def at(self, steps: int, name: str = "") -> Node:
        evolution, self._evolution = self._evolution, None  # One that is stopped half way is of no more use.
        known = self._nearest(steps, is_warm=evolution is not None)
        evolution = evolution if known is self._latest else None
        if known.steps < steps:
            started = perf_counter()
            with self._context.watch.task(
                Task(name, self._origin + known.steps, self._origin + steps)
            ) as task:
                known, evolution = self._compute(known, steps, evolution, task)
            self._offer(known, perf_counter() - started)
        self._latest, self._evolution = known, evolution
        return known.root

    def _nearest(self, steps: int, is_warm: bool) -> _Known:
        candidates = [known for known in (self._latest, self._kept, self._start) if known.steps <= steps]
        known = max(candidates, key=lambda known: known.steps)
        # From half way on, warm tables are worth more than a look at the store.
        if self._edges and not (is_warm and known is self._latest and 2 * known.steps >= steps):
            for start in {self._start.steps: self._start, known.steps: known}.values():
                root, taken = self._edges.leap(start.root, steps - start.steps)
                if (reached := start.steps + sum(edge.steps for edge in taken)) > known.steps:
                    known = _Known(reached, root)
        return known

    def _compute(
        self, known: _Known, steps: int, evolution: Evolution | None, task: Task
    ) -> tuple[_Known, Evolution | None]:
        started = perf_counter()
        task.gauge, task.generation, task.population = None, self._origin + known.steps, known.root.population
        if evolution is None:
            self._spare_seconds = 0.0
            evolution = Evolution(known.root, self._rule, self._context, self._edges)
        task.gauge, task.generation = evolution, task.generation - evolution.elapsed
        try:
            evolution.advance(steps - known.steps)
            advanced = perf_counter()
            known = _Known(steps, evolution.root())
        finally:
            task.gauge, task.generation = None, self._origin + known.steps
        # Where converting its states is most of the cost, the next question starts afresh.
        self._spare_seconds += _CONVERTING_ALLOWED * (advanced - started) - (perf_counter() - advanced)
        return known, evolution if self._spare_seconds >= 0 or evolution.is_native else None

    def _offer(self, known: _Known, seconds: float) -> None:
        if (
            self._edges
            and seconds > _SECONDS_WORTH_SAVING
            and (now := perf_counter()) > self._no_saving_before
        ):
            self._edges.offer(self._start.root, known.steps, known.root, seconds)
            self._no_saving_before = now + (perf_counter() - now) / _SAVING_SHARE
