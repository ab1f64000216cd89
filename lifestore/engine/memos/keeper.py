"""The memo of one evolution: it finds one to start from, and saves the tables as they grow."""

from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cache
from math import inf
from time import perf_counter
from typing import NamedTuple

from ...errors import NotFoundError, StorageError
from ...model.memo import Memo
from ...tree.forests.forest import Forest
from ...tree.limits import LIMIT
from ...tree.node import Node
from ...tree.sampling import Sample, sample_of
from ..context import Context
from .finding import Wanted, best_part, seconds_to_wait
from .pacing import Pace
from .source import MemoSource

_FIRST_LOOK = 0.005  # Seconds. A small state is mostly done by then.
_LARGE_POPULATION = 5000
_MOST_SAMPLES = 16
_WORTH_KEEPING = 0.01  # Seconds of work.
_COLLECTED_BYTES_A_SECOND = 50e6  # Of work: so collecting to fit the budget takes a small share of the time.


def _sample(root: Node) -> Sample:
    with suppress(NotFoundError, StorageError):  # A checkpoint may have been collected by now.
        return sample_of(root)
    return frozenset()


class Spare(NamedTuple):
    """What an evolution that is over leaves to the next."""

    memo: Memo
    pace: Pace
    patience: float
    """The next takes it up once a request has taken so many seconds, or would by the memo's own work."""


class Work(NamedTuple):
    """What a hashing stepper has done, from one generation to another."""

    stepper: str
    tables: Forest
    span: tuple[int, int]


class Keeper:
    def __init__(
        self,
        source: MemoSource | None,
        root: Node,
        steppers: Collection[str],
        context: Context,
        spare: Spare | None,
    ) -> None:
        self._source, self._steppers, self._context, self.spare = source, steppers, context, spare
        self._start = self._latest = root
        self._start_sample = cache(lambda: _sample(root))
        self._memo: Memo | None = None
        self._reach = -1
        """A memo is of use only if it gets past this generation."""
        self.next_memo_at: int | None = None
        """The generation at which another stepper's memo begins."""
        self._look_after = 0 if root.population > _LARGE_POPULATION else _FIRST_LOOK
        self._look_after = inf if spare else self._look_after
        self.pace = spare.pace if spare else Pace()
        self._rewritten: list[str] = []
        """The parts of a chain that only stands in for one from before a collection."""
        self.bytes_reused = 0

    @property
    def bytes_saved(self) -> int:
        return self.pace.bytes_written

    def recall(self, request_seconds: float, generation: int, target: int, memory_in_use: int) -> Memo | None:
        """The memo to go on with, if the time has come for one."""
        memory, seconds = self._context.resources.memory, self.pace.seconds
        if self.spare and (
            request_seconds + self.spare.memo.seconds_between(generation, target) >= self.spare.patience
            or self.spare.memo.forest.memory + memory_in_use > memory
        ):
            self._memo, self.spare = self.spare.memo, None
            return self._memo
        if self._memo and self._memo.has_more and target > self._memo.span[1]:
            self._memo.has_more, self._look_after, self._reach = False, seconds, self._memo.span[1]
        if self.next_memo_at is not None and generation >= self.next_memo_at:
            self.next_memo_at, self._look_after = None, seconds
        if self._source is None or seconds < self._look_after:
            return None
        self._look_after, source = inf, self._source
        if self._reach >= 0:  # A second load takes all there is, so that there is no third.
            target = LIMIT
        wanted = Wanted(
            self._start.key,
            self._start_sample,
            lambda: source.relatives,
            generation,
            target,
            self._steppers,
            memory - memory_in_use,
        )
        parts = [part for part in source.parts() if part.span[1] > self._reach]
        while part := best_part(parts, wanted):
            if self._reach >= 0 and part.span[0] > generation:
                self.next_memo_at = part.span[0]
                return None
            if seconds < (wait := seconds_to_wait(part, wanted)):
                self._look_after = wait
                return None
            if memo := source.load(part, self._context):
                memo.has_more = any(other.span[1] > part.span[1] for other in parts)
                self._memo, self.bytes_reused = memo, part.size or memo.forest.memory
                return memo
            # Its first parts may be sound.
            parts = [each for each in source.parts() if each in parts and 0 < each.size < (part.size or inf)]
        return None

    def keep_only_for(self, tables: Collection[Forest | None]) -> None:
        if self._memo and self._memo.forest not in tables:
            self._memo = None

    def memo_of(self, work: Work) -> Memo:
        if self._memo is None or self._memo.forest is not work.tables:
            self._memo = Memo(work.stepper, work.tables, (work.span[0], work.span[0]))
        return self._memo

    def note_state(self, root: Node) -> None:
        self._latest = root

    def save(self, work: Work, shrink: Callable[[int], None], moment: str) -> None:
        """If that is due, at a moment as `Pace.is_due` takes it."""
        source, pace, started = self._source, self.pace, perf_counter()
        if source is None or self.spare or not pace.is_due(moment):
            return
        memo, budget, written = self.memo_of(work), source.budget(), 0
        size = source.unsaved_size(memo)
        if moment == "end" and 0 < budget < size < pace.seconds * _COLLECTED_BYTES_A_SECOND:
            shrink(budget)
            size = source.unsaved_size(memo)
        if size < budget and pace.allows(size, budget):
            is_whole, before = memo.saved is None, (memo.seconds, memo.span)
            self._describe(memo, work.span, pace.seconds - pace.saved_at)
            try:
                written = source.save(memo, self._context)
            finally:
                memo.seconds, memo.span = (memo.seconds, memo.span) if written else before
            if written and memo.saved and memo.forest.collections:
                source.remove(*self._rewritten if is_whole else ())
                self._rewritten = [*(() if is_whole else self._rewritten), memo.saved.name]
        pace.note(written, perf_counter() - started)

    def leave(self, work: Work) -> None:
        """Keeps the tables in memory for the next computation of this process."""
        seconds, is_small = self.pace.seconds, work.tables.memory <= self._context.resources.memory // 4
        if self._source and is_small and (self._memo or seconds > _WORTH_KEEPING) and not self.spare:
            memo = self.memo_of(work)

            def described() -> Memo:
                self._describe(memo, work.span, seconds - self.pace.saved_at)
                return memo

            work.tables.poll = None
            self._source.keep(described)

    def _describe(self, memo: Memo, span: tuple[int, int], more_seconds: float) -> None:
        memo.seconds += more_seconds
        memo.span = min(memo.span[0], span[0]), max(memo.span[1], span[1])
        memo.samples[self._start.key] = self._start_sample()
        if self._latest.key not in memo.samples:
            memo.samples[self._latest.key] = _sample(self._latest)
        while len(memo.samples) > _MOST_SAMPLES:
            del memo.samples[list(memo.samples)[1]]
