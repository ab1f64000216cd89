"""Carries a run from where its ref is to its target, with checkpoints, progress and stops."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from time import perf_counter

from ..engine.context import Context
from ..engine.evolution import Evolution
from ..engine.watch import Task
from ..errors import StoppedError
from ..history.edges import StoredEdges
from ..model import Ref
from ..model.quantities import format_number
from ..model.settling import FIRST_SETTLING_TEST
from ..storage.database import Database
from ..tree.node import Node
from .reports import Evolved
from .saver import Saver
from .settling import SettlingOf

CHECKPOINT_SECONDS = 2.0
_CHECKPOINT_SHARE = 0.04  # of the time, at most: a large state is checkpointed less often
_SAVING_OVER_CONVERTING = 3
_STOP_GRACE_SECONDS = 1.0


class Driver:
    """The caller holds the ref's run lock."""

    def __init__(
        self, database: Database, name: str, ref: Ref, context: Context, settling: SettlingOf
    ) -> None:
        assert ref.run is not None
        self._database, self._name, self._run, self._settling = database, name, ref.run, settling
        self._watch, self._poll = context.watch, context.poll
        # The search for the first settled state needs tables of its own.
        self._context = context.shared_by(2) if ref.run.until_stable else context
        with database.read() as snapshot:
            head = snapshot.generation(ref.id)
            anchor = snapshot.generation(head.parent) if head.parent and ref.run.is_checkpoint(head) else head
            self._base = snapshot.generation(ref.run.base)
        self._saver = Saver(database, name, ref, head, anchor, context.watch)
        self._edges = StoredEdges(database, head.rule, head.id, self._pin)
        self._pins = ExitStack()
        self._evolution: Evolution | None = None
        self._anchor_root = database.root(anchor)
        self._saved_generation = head.generation
        self._task = Task(
            name, ref.run.start, ref.run.target, head.generation, head.population, resumed_at=head.generation
        )
        self._leaps = 0
        self._leapt_seconds = 0.0
        self._settled_at: int | None = None
        self._started = self._segment_started = perf_counter()
        self._next_edges, self._next_state = self._started + CHECKPOINT_SECONDS, self._started

    def run(self) -> Evolved:
        with self._deferred_interrupt(), self._watch.task(self._task), self._pins:
            try:
                self._leap()
                self._compute()
                self._finish()
            except StoppedError:
                self._save_for_stop()
                if self._watch.is_interrupted:
                    raise KeyboardInterrupt from None
                if not self._saver.is_finished:
                    reached, target = map(format_number, (self._saved_generation, self._run.target))
                    raise StoppedError(
                        f"stopped at generation {reached} of {target}",
                        f"go on with `lifestore resume {self._name}`",
                    ) from None
            with suppress(StoppedError):
                self._save_memo("end")
                self._saver.keep_to_budget()
        reused = self._leaps + (self._evolution.edges_reused if self._evolution else 0)
        memo_reused, memo_saved = self._evolution.memo_bytes if self._evolution else (0, 0)
        return Evolved(
            **vars(self._saver.head),
            edges_reused=reused,
            edges_saved=self._saver.edges_saved,
            settled_at=self._settled_at,
            memo_bytes_reused=memo_reused,
            memo_bytes_saved=memo_saved,
            never_settles=self._task.never_settles,
        )

    @contextmanager
    def _deferred_interrupt(self) -> Iterator[None]:
        """Python's own Ctrl-C can strike anywhere, and leave nothing that is safe to save."""
        is_main = threading.current_thread() is threading.main_thread()
        if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
            yield
            return
        signal.signal(signal.SIGINT, lambda *_: setattr(self._watch, "is_interrupted", True))
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)

    def _pin(self) -> None:
        """Keeps gc out until the next save, since no ref may keep the nodes that a state is built on."""
        self._pins.enter_context(self._database.without_gc(self._poll))

    def _next_stop(self) -> int:
        """The number of the next generation that is added to stay."""
        run = self._run
        return min(run.target, self._saver.anchor.generation + run.every) if run.every else run.target

    def _is_done(self) -> bool:
        return self._settled_at is not None or self._saver.anchor.generation == self._run.target

    def _leap(self) -> None:
        """Goes as far as stored edges of whole states lead."""
        has_more = not self._run.until_stable and not self._edges.is_empty()
        while has_more and not self._is_done():
            with self._database.without_gc(self._poll):  # Or it might take the edges' trees.
                before, deadline = self._saver.head, perf_counter() + CHECKPOINT_SECONDS / 2
                while has_more and not self._is_done() and perf_counter() < deadline:
                    has_more = self._leap_to_next_stop() and not self._watch.wants_stop()
                if self._saver.head != before:
                    with self._watch.grace():
                        self._save(finished=self._is_done())
            self._task.generation = self._saver.head.generation
            self._poll()

    def _leap_to_next_stop(self) -> bool:
        head, stop = self._saver.head, self._next_stop()
        root, taken = self._edges.leap(self._database.root(head), head.generation, stop - head.generation)
        reached = head.generation + sum(edge.steps for edge in taken)
        self._leaps += len(taken)
        self._leapt_seconds += sum(edge.cost for edge in taken) / 1e6
        if reached == stop:
            self._arrive(root, stop)
        elif taken:
            self._saver.add_checkpoint(root, reached)
        return reached == stop

    def _compute(self) -> None:
        if self._is_done():
            return
        run, head = self._run, self._saver.head
        with self._database.read():  # The engine loads the whole tree at once.
            evolution = Evolution(
                self._database.root(head),
                head.rule,
                self._context,
                self._edges,
                origin=run.start,
                elapsed=head.generation - run.start,
                horizon=run.target - run.start,
            )
        self._evolution = self._task.gauge = evolution
        self._task.generation = run.start
        if run.until_stable:
            self._compute_until_stable(evolution)
        while not self._is_done():
            stop = self._next_stop()
            evolution.advance(stop - run.start - evolution.elapsed, self._checkpoint_if_due)
            self._arrive(evolution.root(self._saver.records), stop)

    def _compute_until_stable(self, evolution: Evolution) -> None:
        """Only states that are known to be unsettled are saved, so a resumed run finds the same end."""
        start, unsettled = self._run.start, evolution.root()
        settling = self._settling(unsettled, self._base.rule, self._context)
        if evolution.elapsed == 0 and settling.is_settled(unsettled, start):
            self._settled_at = start
        while not self._is_done() and not settling.never_settles:
            known, stop = start + evolution.elapsed, self._next_stop()
            steps = min(stop - known, max(evolution.elapsed, FIRST_SETTLING_TEST))
            evolution.advance(steps, self._checkpoint_if_due)
            root = evolution.root()
            if settling.is_settled(root, known + steps):
                steps, root = settling.first_settled(unsettled, known, steps, root)
                self._settled_at = known + steps
            if self._settled_at is not None or known + steps == stop:
                self._arrive(root, known + steps)
            else:
                self._saver.add_checkpoint(root, known + steps)
            unsettled = root
        self._task.never_settles = settling.never_settles

    def _arrive(self, root: Node, number: int) -> None:
        saver, now = self._saver, perf_counter()
        steps = number - saver.anchor.generation
        is_last = number in (self._run.target, self._settled_at)
        saver.add_generation(root, number, self._run.message)
        saver.add_whole_edge(
            self._anchor_root, number - steps, steps, root, now - self._segment_started + self._leapt_seconds
        )
        if is_last and steps < number - self._run.start:
            saver.add_whole_edge(
                self._database.root(self._base),
                self._run.start,
                number - self._run.start,
                root,
                now - self._started,
            )
        self._anchor_root, self._segment_started, self._leapt_seconds = root, now, 0.0

    def _add_checkpoint(self, is_stopping: bool = False) -> None:
        if self._evolution is None or (self._run.until_stable and not self._task.never_settles):
            return
        reached = self._run.start + self._evolution.elapsed
        if self._saver.head.generation < reached < self._next_stop():
            self._saver.add_checkpoint(self._evolution.root(self._saver.records), reached)
        elif is_stopping and self._saver.head.generation < reached:  # The stop came just as it arrived.
            self._arrive(self._evolution.root(self._saver.records), reached)

    def _checkpoint_if_due(self) -> None:
        started = perf_counter()
        if started < self._next_edges:
            return
        if self._evolution and self._next_state == self._started:  # The first has only an estimate to go by.
            self._next_state += (
                _SAVING_OVER_CONVERTING * self._evolution.converting_seconds / _CHECKPOINT_SHARE
            )
        is_state_due = started >= self._next_state
        if is_state_due:
            self._add_checkpoint()
        seconds = perf_counter() - started
        self._save()
        if is_state_due:
            self._next_state = started + (seconds + self._saver.state_seconds) / _CHECKPOINT_SHARE
        self._saver.keep_to_budget()
        self._next_edges = perf_counter() + CHECKPOINT_SECONDS

    def _save(self, finished: bool = False) -> None:
        self._saver.save(self._evolution, finished)
        self._pins.close()
        self._saved_generation, self._task.population = (
            self._saver.head.generation,
            self._saver.head.population,
        )
        self._anchor_root = self._database.root(self._saver.anchor)

    def _save_memo(self, moment: str) -> None:
        if self._evolution:
            self._evolution.finish(moment)

    def _finish(self) -> None:
        if not self._saver.is_finished:
            self._save(finished=True)

    def _save_for_stop(self) -> None:
        """Saves what it quickly can. If a huge state or a long gc is in the way, the last save stands."""
        with self._watch.grace(_STOP_GRACE_SECONDS):
            with suppress(StoppedError):
                self._add_checkpoint(is_stopping=True)
            with suppress(StoppedError):
                self._save(finished=self._is_done())
        with self._watch.grace(_STOP_GRACE_SECONDS), suppress(StoppedError):
            self._save_memo("stop")
