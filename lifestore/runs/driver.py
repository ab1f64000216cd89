"""Carries a run from where its ref is to its target, with checkpoints, progress and stops."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from time import perf_counter
from typing import NamedTuple

from ..engine.evolution import Engine, Evolution, Resources
from ..errors import InputError, StoppedError
from ..machine import resources
from ..model import Ref
from ..storage import locks
from ..storage.database import Database
from ..stored_edges import StoredEdges
from ..tree.node import Node
from .reports import Evolved, Progress
from .saver import Saver

CHECKPOINT_SECONDS = 2.0
_CHECKPOINT_SHARE = 0.08  # of the time, at most: a large state is checkpointed less often
_PROGRESS_SECONDS = 0.1
_STOP_GRACE_SECONDS = 1.0
_FIRST_SETTLING_CHECK = 64


class Controls(NamedTuple):
    resources: Resources
    time_limit: float | None
    progress: Callable[[Progress], None] | None
    should_stop: Callable[[], bool] | None


def controls(
    memory: int | None,
    threads: int | None,
    engine: Engine,
    time_limit: float | None,
    progress: Callable[[Progress], None] | None,
    should_stop: Callable[[], bool] | None,
) -> Controls:
    if time_limit is not None and not time_limit >= 0:
        raise InputError(f"a time limit cannot be {time_limit}", "give it in seconds")
    return Controls(resources(memory, threads, engine), time_limit, progress, should_stop)


class _Stop(Exception):
    pass


class Driver:
    """The caller holds the ref's run lock."""

    def __init__(self, database: Database, name: str, ref: Ref, controls: Controls) -> None:
        assert ref.run is not None
        self._database, self._name, self._run, self._controls = database, name, ref.run, controls
        with database.read() as snapshot:
            head = snapshot.generation(ref.id)
            anchor = snapshot.generation(head.parent) if head.parent and ref.run.is_checkpoint(head) else head
            self._base = snapshot.generation(ref.run.base)
        self._saver = Saver(database, name, ref, head, anchor)
        self._edges = StoredEdges(database, head.rule)
        self._evolution: Evolution | None = None
        self._anchor_root = database.root(anchor)
        self._saved_generation = self._first_generation = head.generation
        self._is_resumed = head.generation > ref.run.start
        self._leaps = 0
        self._leapt_seconds = 0.0
        self._settled_at: int | None = None
        self._interrupted = False
        self._started = self._segment_started = perf_counter()
        self._next_progress = self._started + _PROGRESS_SECONDS
        self._next_edges = self._next_state = self._started + CHECKPOINT_SECONDS

    def run(self) -> Evolved:
        with self._deferred_interrupt():
            try:
                self._leap()
                self._compute()
                self._finish()
            except _Stop:
                self._save_for_stop()
                if self._interrupted:
                    raise KeyboardInterrupt from None
                if not self._saver.is_finished:
                    raise StoppedError(
                        f"stopped at generation {self._saved_generation:,} of {self._run.target:,}",
                        f"go on with `lifestore resume {self._name}`",
                    ) from None
            with suppress(_Stop):
                self._saver.keep_to_budget(self._poll)
        reused = self._leaps + (self._evolution.edges_reused if self._evolution else 0)
        return Evolved(
            **vars(self._saver.head),
            edges_reused=reused,
            edges_saved=self._saver.edges_saved,
            settled_at=self._settled_at,
        )

    @contextmanager
    def _deferred_interrupt(self) -> Iterator[None]:
        """Python's own Ctrl-C can strike anywhere, and leave nothing that is safe to save."""
        is_main = threading.current_thread() is threading.main_thread()
        if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
            yield
            return
        signal.signal(signal.SIGINT, lambda *_: setattr(self, "_interrupted", True))
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)

    def _next_stop(self) -> int:
        """The number of the next generation that is added for good."""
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
                    has_more = self._leap_to_next_stop() and not self._wants_stop()
                if self._saver.head != before:
                    self._save(lambda: None, finished=self._is_done())
            self._poll()

    def _leap_to_next_stop(self) -> bool:
        head, stop = self._saver.head, self._next_stop()
        root, taken = self._edges.leap(self._database.root(head), stop - head.generation)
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
        last_engine = locks.read_hint(self._database.folder, self._name) if self._is_resumed else ""
        with self._database.read() as snapshot:  # The engine loads the whole tree at once.
            evolution = Evolution(
                Node(head.level, bytes.fromhex(head.root), snapshot.get),
                head.rule,
                self._controls.resources,
                self._edges,
                self._poll,
                elapsed=head.generation - run.start,
                horizon=run.target - run.start,
                last_engine=last_engine,
            )
        self._evolution = evolution
        evolution.between_slices = self._checkpoint_if_due
        if run.until_stable:
            self._compute_until_stable(evolution)
        while not self._is_done():
            stop = self._next_stop()
            evolution.advance(stop - run.start - evolution.elapsed)
            self._arrive(evolution.root(self._saver.records), stop)

    def _compute_until_stable(self, evolution: Evolution) -> None:
        """Only states that are known to be unsettled are saved, so a resumed run finds the same end."""
        from ..analysis.settling import first_settled, is_settled

        rule, start, unsettled = self._base.rule, self._run.start, evolution.root()
        if evolution.elapsed == 0 and is_settled(unsettled, rule, self._poll):
            self._settled_at = start
        while not self._is_done():
            known, stop = start + evolution.elapsed, self._next_stop()
            steps = min(stop - known, max(evolution.elapsed, _FIRST_SETTLING_CHECK))
            evolution.advance(steps)
            root = evolution.root()
            if is_settled(root, rule, self._poll):
                steps, root = first_settled(unsettled, rule, steps, self._poll)
                self._settled_at = known + steps
            if self._settled_at is not None or known + steps == stop:
                self._arrive(root, known + steps)
            else:
                self._saver.add_checkpoint(root, known + steps)
            unsettled = root

    def _arrive(self, root: Node, number: int) -> None:
        saver, now = self._saver, perf_counter()
        steps = number - saver.anchor.generation
        is_last = number in (self._run.target, self._settled_at)
        saver.add_generation(root, number, self._run.message)
        saver.add_whole_edge(
            self._anchor_root, steps, root, now - self._segment_started + self._leapt_seconds
        )
        if is_last and steps < number - self._run.start:
            saver.add_whole_edge(
                self._database.root(self._base), number - self._run.start, root, now - self._started
            )
        self._anchor_root, self._segment_started, self._leapt_seconds = root, now, 0.0

    def _wants_stop(self) -> bool:
        _, time_limit, _, should_stop = self._controls
        is_late = time_limit is not None and perf_counter() - self._started >= time_limit
        return self._interrupted or is_late or bool(should_stop and should_stop())

    def _poll(self) -> None:
        if self._wants_stop():
            raise _Stop
        if self._controls.progress and (now := perf_counter()) >= self._next_progress:
            self._next_progress = now + _PROGRESS_SECONDS
            self._controls.progress(self._report(self._evolution, now - self._started))

    def _report(self, evolution: Evolution | None, seconds: float) -> Progress:
        run = self._run
        generation = run.start + evolution.position if evolution else self._saver.head.generation
        return Progress(
            self._name,
            generation,
            run.target,
            share=(generation - run.start) / max(run.target - run.start, 1),
            rate=(generation - self._first_generation) / seconds,
            population=self._saver.head.population,
            memory=evolution.memory if evolution else 0,
            seconds=seconds,
            engine=evolution.engine if evolution else "stored edges",
            over_memory=bool(evolution and evolution.over_cap),
        )

    def _add_checkpoint(self, is_stopping: bool = False) -> None:
        if self._evolution is None or self._run.until_stable:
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
        is_state_due = started >= self._next_state
        if is_state_due:
            self._add_checkpoint()
        seconds = perf_counter() - started
        self._save()
        if is_state_due:
            self._next_state = started + (seconds + self._saver.state_seconds) / _CHECKPOINT_SHARE
        self._saver.keep_to_budget(self._poll)
        self._next_edges = perf_counter() + CHECKPOINT_SECONDS

    def _save(self, waiting: Callable[[], None] | None = None, finished: bool = False) -> None:
        self._saver.save(self._evolution, waiting or self._poll, finished)
        if self._evolution and not finished:
            locks.leave_hint(self._database.folder, self._name, self._evolution.engine)
        self._saved_generation = self._saver.head.generation
        self._anchor_root = self._database.root(self._saver.anchor)

    def _finish(self) -> None:
        if not self._saver.is_finished:
            self._save(finished=True)

    def _save_for_stop(self) -> None:
        """Saves what it quickly can. If a huge state or a long gc is in the way, the last save stands."""
        deadline = perf_counter() + _STOP_GRACE_SECONDS

        def hurry() -> None:
            if perf_counter() > deadline:
                raise _Stop

        if self._evolution:
            self._evolution.poll = hurry
        with suppress(_Stop):
            self._add_checkpoint(is_stopping=True)
        with suppress(_Stop):
            self._save(hurry, finished=self._is_done())
