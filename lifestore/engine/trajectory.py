"""One state after any number of steps, with the work shared between one question and the next."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import NamedTuple

from ..errors import StoppedError
from ..model.states import measure
from ..rules import Rule
from ..tree.geometry import Box
from ..tree.node import Node
from ..tree.planes import live_plane
from .context import Context
from .edges import EdgeSource
from .evolution import Evolution
from .memos.keeper import Spare
from .watch import Task

_CONVERTING_ALLOWED = 3  # times the seconds spent evolving
_CONVERSIONS_ON_CREDIT = 10  # So that one long jump does not pay for a whole play after it.
_SECONDS_WORTH_SAVING = 0.1
_SAVING_SHARE = 0.05


class _Known(NamedTuple):
    steps: int
    root: Node


class Trajectory:
    """For one thread at a time. With `edges` it uses what is stored, and saves what was costly.

    The root is at generation `origin`. The tables of an `earlier` trajectory pass to this one.
    """

    def __init__(
        self,
        root: Node,
        rule: Rule,
        context: Context,
        edges: EdgeSource | None = None,
        origin: int = 0,
        earlier: "Trajectory | None" = None,
    ) -> None:
        self._rule, self._context, self._edges, self._origin = rule, context, edges, origin
        self._start = self._kept = self._latest = _Known(0, root)
        self._evolution: Evolution | None = None
        self._evolution_from = 0
        self._spare: Spare | None = None
        self._converting_credit = self._no_saving_before = 0.0
        if earlier and earlier._rule == rule:
            earlier._set_aside()
            self._spare = earlier._spare

    def go_on_with(self, context: Context) -> bool:
        """Takes up another's watch, for a later caller. False if that has other resources."""
        if context.resources != self._context.resources:
            return False
        self._context.watch.take_orders_of(context.watch)
        return True

    def keep_latest(self) -> None:
        """Holds on to the state that was last asked for, as a place to go back to."""
        self._kept = self._latest

    def keep(self, steps: int, root: Node) -> None:
        self._kept = _Known(steps, root)

    def release(self, memory: int = 0) -> None:
        """Lets go of the engine's tables, if they take more than this."""
        if self._evolution and self._evolution.memory > memory:
            self._evolution = None
        if self._spare and self._spare.memo.forest.memory > memory:
            self._spare = None

    def finish(self) -> None:
        """After the last of many questions, saves what is not in a memo yet, and gives up the tables."""
        if self._evolution:
            evolution, self._evolution = self._evolution, None
            evolution.finish()

    def _set_aside(self, patience: float = 0.0) -> None:
        """Ends the evolution, and keeps its tables for the next."""
        if self._evolution:
            self._spare = self._evolution.spare(patience)
            self._evolution = None

    def at(self, steps: int, name: str = "") -> Node:
        if (known := self._nearest(steps)).steps < steps:
            started = perf_counter()
            with self._advanced(known, steps, name) as evolution:
                advanced = perf_counter()
                known, converting = _Known(steps, evolution.root()), perf_counter() - advanced
            credit = self._converting_credit + _CONVERTING_ALLOWED * (advanced - started) - converting
            self._converting_credit = min(credit, _CONVERSIONS_ON_CREDIT * converting)
            # Where converting its states is most of the cost, the next question starts on the native stepper.
            if (
                self._converting_credit < 0
                and not evolution.is_native
                and self._context.resources.engine == "auto"
            ):
                self._set_aside(patience=converting)
            self._offer(known, advanced - started + converting)
        self._latest = known
        return known.root

    def measure(self, steps: int, name: str = "") -> tuple[int, Box | None]:
        """The population and bounding box."""
        if (known := self._nearest(steps)).steps == steps:
            return measure(known.root, self._rule)
        with self._advanced(known, steps, name) as evolution:
            return evolution.measure()

    def _reached(self, steps: int) -> int:
        """Where the evolution is, or -1 if it is of no use for getting to that step."""
        reached = self._evolution_from + self._evolution.elapsed if self._evolution else -1
        return reached if reached <= steps else -1

    def _nearest(self, steps: int) -> _Known:
        candidates = [known for known in (self._latest, self._kept, self._start) if known.steps <= steps]
        known = max(candidates, key=lambda known: known.steps)
        # From half way on, warm tables are worth more than a look at the store.
        if self._edges and 2 * self._reached(steps) < steps:
            for start in {self._start.steps: self._start, known.steps: known}.values():
                root, taken = self._edges.leap(start.root, self._origin + start.steps, steps - start.steps)
                if (reached := start.steps + sum(edge.steps for edge in taken)) > known.steps:
                    known = _Known(reached, root)
        return known

    @contextmanager
    def _advanced(self, known: _Known, steps: int, name: str) -> Iterator[Evolution]:
        if self._reached(steps) < known.steps:
            self._set_aside()
        start = self._origin + max(known.steps, self._reached(steps))
        evolution, self._evolution = self._evolution, None  # Ctrl-C can leave it in any state.
        with self._context.watch.task(Task(name, start, self._origin + steps)) as task:
            task.generation, task.population = start, live_plane(known.root, self._rule.states).population
            try:
                evolution = evolution or self._new_evolution(known, steps)
                task.gauge, task.generation = evolution, self._origin + self._evolution_from
                evolution.advance(steps - self._evolution_from - evolution.elapsed)
                yield evolution
                evolution.save_memo("answer")
                self._evolution = evolution
            except StoppedError:
                self._spare = evolution.spare() if evolution else None
                raise
            finally:
                task.gauge, task.generation = None, self._origin + steps

    def _new_evolution(self, known: _Known, steps: int) -> Evolution:
        spare, self._spare, self._converting_credit, self._evolution_from = (
            self._spare,
            None,
            0.0,
            known.steps,
        )
        return Evolution(
            known.root,
            self._rule,
            self._context,
            self._edges,
            origin=self._origin + known.steps,
            horizon=steps - known.steps,
            spare=spare,
        )

    def _offer(self, known: _Known, seconds: float) -> None:
        if (
            self._edges
            and seconds > _SECONDS_WORTH_SAVING
            and (now := perf_counter()) > self._no_saving_before
        ):
            self._edges.offer(self._start.root, self._origin, known.steps, known.root, seconds)
            self._no_saving_before = now + (perf_counter() - now) / _SAVING_SHARE
