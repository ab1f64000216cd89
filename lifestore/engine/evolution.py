"""A state that moves forward, on whichever stepper proves faster.

The 9-ary stepper leads at first. Once it has run for a moment, a radix-2 rival starts from the same
state and gets a small share of the time. Their times over the same generations are compared as they
go, and they change places when the rival is clearly faster. A rival is dropped after a while, and a
new one is tried each time the run has become four times as long.
"""

from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Literal, NamedTuple

from ..rules import Rule
from ..tree.node import Node
from .edges import EdgeSource, Result
from .forest import Forest
from .hashlife import instruction_sets
from .lane import Lane
from .program import compile_rule
from .roots import Root
from .stepper import Stepper

Engine = Literal["auto", "9-ary", "radix-2"]

_SLICE, _RACING_SLICE = 0.05, 0.005
_FIRST_TRIAL = 0.012  # Seconds of one `advance` before there is a rival.
_COSTLY_JUMP = 3_000_000  # While every jump takes less work, converting would cost more than it could save.
_EVEN_START = 0.04  # Seconds for which a radix-2 rival gets as much time as the leader.
_SHARE, _HOPELESS_SHARE, _HOPELESS = 0.06, 0.02, 2.0
_TRIAL_SECONDS, _TRIAL_SHARE = 1.0, 0.02
_LEAST_EVIDENCE = 0.004
_CLEARLY_FASTER = 0.85  # The rival's time over the leader's.
_LONG_RUN = 5.0  # Seconds after which inner edges are worth the cold start of going back to 9-ary at a tie.


class Resources(NamedTuple):
    memory: int = 1 << 30
    threads: int = 1
    engine: Engine = "auto"
    instructions: str = instruction_sets()[-1]


class _CaughtUp(Exception):
    pass


class Evolution:
    """`poll` is called many times a second while it works, and may raise to stop it.

    `elapsed` is how far into a run the root is, and `horizon` how long the run is, in steps.
    `last_engine` is the stepper that led when the run was stopped, and leads again.
    """

    def __init__(
        self,
        root: Node,
        rule: Rule,
        resources: Resources | None = None,
        edges: EdgeSource | None = None,
        poll: Callable[[], None] = lambda: None,
        elapsed: int = 0,
        horizon: int = 0,
        last_engine: str = "",
    ) -> None:
        self._resources = resources or Resources()
        self._program, self._edges, self._horizon = compile_rule(rule.table), edges, horizon
        self.poll = poll
        self.between_slices: Callable[[], None] = lambda: None
        """Called where it is safe to use `root` and `harvest`."""
        started = perf_counter()
        state = Root.load(Forest(3, self._poll), root)
        self._load_seconds = perf_counter() - started
        is_hinted = self._resources.engine == "auto" and last_engine == "radix-2"
        if is_hinted or self._resources.engine == "radix-2":
            state = state.copied_to(Forest(2, self._poll))
        self._leader = self._lane(state, elapsed)
        self._rival: Lane | None = None
        self._start: Root | None = state
        self._seconds = self._next_trial = self._trial_started = self._evidence_from = 0.0
        if state.forest.radix == 2:  # It cannot know yet how long a jump is short enough.
            self._leader.ramp_from, self._next_trial = elapsed, _TRIAL_SECONDS / _SHARE
        self._ratio = 1.0
        self._reused_by_dropped = 0

    def _poll(self) -> None:
        self.poll()

    def _lane(self, state: Root, position: int) -> Lane:
        stepper = Stepper(state, self._program, self._resources.instructions, self._resources.threads)
        return Lane(stepper, position, self._horizon, self._edges)

    @property
    def _lanes(self) -> list[Lane]:
        return [self._leader, self._rival] if self._rival else [self._leader]

    @property
    def _furthest(self) -> Lane:
        return max(self._lanes, key=lambda lane: (lane.position, lane.radix))

    @property
    def elapsed(self) -> int:
        """The steps of the run that are finished."""
        return self._furthest.position

    @property
    def position(self) -> int:
        """Those, and an estimate of the jump in hand."""
        stepper = self._leader.stepper
        return max(self.elapsed, self._leader.position + (stepper.jump * int(stepper.share * 2**30) >> 30))

    @property
    def engine(self) -> str:
        return "9-ary" if self._leader.radix == 3 else "radix-2"

    @property
    def memory(self) -> int:
        return sum(lane.stepper.forest.memory for lane in self._lanes)

    @property
    def over_cap(self) -> bool:
        return 2 * self._leader.stepper.least_memory > self._resources.memory

    @property
    def edges_reused(self) -> int:
        return self._reused_by_dropped + sum(lane.edges_reused for lane in self._lanes)

    def advance(self, steps: int) -> None:
        stop, began = self.elapsed + steps, self._seconds
        self._horizon = max(self._horizon, stop)
        for lane in self._lanes:
            lane.horizon = self._horizon
        while self.elapsed < stop:
            started = perf_counter()
            if self._is_trial_due(self._seconds - began):
                self._start_trial()
            self._work(stop, steps)
            if self._rival:
                self._judge(self._rival)
            self._seconds += perf_counter() - started
            self.poll()
            self.between_slices()

    def _is_trial_due(self, advancing_seconds: float) -> bool:
        if self._resources.engine != "auto" or self._rival or self._seconds < self._next_trial:
            return False
        stepper = self._leader.stepper
        depth = max(stepper.state.level / 16, 1)  # Converting takes time as the square of it.
        is_costly = stepper.jump_work > _COSTLY_JUMP * depth**2
        return is_costly and advancing_seconds > max(_FIRST_TRIAL, self._load_seconds)

    def _work(self, stop: int, longest_jump: int) -> None:
        leader, rival, memory = self._leader, self._rival, self._resources.memory
        is_young = self._resources.engine == "auto" and leader.radix == 3 and self._seconds < 1
        seconds = _RACING_SLICE + (self._seconds / 20 if is_young else _SLICE)
        if rival and rival.seconds < self._allowance(rival):
            rival.work(
                stop, longest_jump, _RACING_SLICE, memory - max(leader.stepper.forest.memory, memory // 2)
            )
        else:
            leader.work(stop, longest_jump, seconds, memory - (rival.stepper.forest.memory if rival else 0))

    def _allowance(self, rival: Lane) -> float:
        if self._trial_started > _TRIAL_SECONDS:  # A late trial is over sooner at a larger share.
            return (self._seconds - self._trial_started) / 5
        head_start = min(self._leader.seconds, _EVEN_START) if rival.radix == 2 else 0
        return head_start + self._leader.seconds * (_HOPELESS_SHARE if self._ratio > _HOPELESS else _SHARE)

    def _start_trial(self) -> None:
        leader, memory = self._leader, self._resources.memory
        start, self._start = self._start, None
        self._trial_started, self._evidence_from, self._ratio = self._seconds, 0.0, 1.0
        self._next_trial = max(4 * self._seconds, _TRIAL_SECONDS / _SHARE)
        is_resuming = leader.position == leader.first_position > 0
        if (is_resuming and leader.edges_reused) or 2 * leader.stepper.least_memory > memory // 4:
            return  # Its saved jump is worth more than a trial, or there is no room for one.
        state, position = leader.stepper.state, leader.position
        if is_resuming:  # Only finished jumps can be compared, so both start again with short ones.
            leader.stepper.give_up()
            leader.ramp_from = position
        elif start and not leader.stepper.least_memory and self._seconds < _TRIAL_SECONDS:
            state, position = start, leader.first_position  # No collection has renumbered it yet.
        if leader.stepper.forest.memory > memory * 3 // 4:
            leader.stepper.collect(memory * 3 // 4)
            state, position = leader.stepper.state, leader.position
        self._rival = self._lane(state.copied_to(Forest(5 - leader.radix, self._poll)), position)
        self._rival.ramp_from = position

    def _judge(self, rival: Lane) -> None:
        leader = self._leader
        end = min(rival.position, leader.position + leader.stepper.jump)
        if end > max(leader.first_position, rival.first_position) and rival.seconds >= self._evidence_from:
            start = max(rival.halfway(end), leader.first_position)
            rival_seconds, leader_seconds = (
                lane.seconds_at(end) - lane.seconds_at(start) for lane in (rival, leader)
            )
            if max(rival_seconds, leader_seconds) > _LEAST_EVIDENCE:
                self._ratio = rival_seconds / max(leader_seconds, 1e-9)
                if self._ratio < (1 if rival.radix == 3 and self._seconds > _LONG_RUN else _CLEARLY_FASTER):
                    self._change_places(rival)
                    return
        is_over = rival.seconds > self._evidence_from + max(
            _TRIAL_SECONDS, self._trial_started * _TRIAL_SHARE
        )
        if (is_over or self.memory > self._resources.memory * 0.95) and rival.position <= leader.position:
            self._reused_by_dropped += rival.edges_reused
            self._rival, self._next_trial = None, max(self._next_trial, 4 * self._seconds)

    def _change_places(self, rival: Lane) -> None:
        leader = self._leader
        self._leader, self._rival = rival, leader
        if leader.position > rival.position:
            catching_up = (
                leader.seconds_at(leader.position) - leader.seconds_at(rival.position)
            ) * self._ratio
            if catching_up > 4 * self._load_seconds + _EVEN_START:
                rival.stepper.state = leader.stepper.state.copied_to(rival.stepper.forest)
                rival.move_to(leader.position)
        # The new leader's tables are cold. It gets time to warm them before it is judged.
        self._ratio, self._evidence_from = 1 / max(self._ratio, 1e-9), 1.2 * leader.seconds

    def root(self, records: dict[bytes, bytes] | None = None) -> Node:
        """The state after `elapsed` steps. It loads from `records`, which gets the nodes it lacks."""
        lane = self._furthest
        if lane.radix == 2:
            poll, started = self.poll, perf_counter()
            try:
                self.poll = self._chase(lane, poll)
                return lane.stepper.state.copied_to(Forest(3, self._poll)).to_node(records)
            except _CaughtUp:
                self._leader, self._rival = self._furthest, None
                self._next_trial = max(self._next_trial, 4 * self._seconds)
            finally:
                self.poll = poll
                lane.seconds += perf_counter() - started  # Converting is part of what radix 2 costs.
        return self._furthest.stepper.state.to_node(records)

    def _chase(self, ahead: Lane, poll: Callable[[], None]) -> Callable[[], None]:
        """A poll for converting a state, which for a vast and regular one can take longer than the run.

        Once the 9-ary stepper would have got there by itself, it has half of the time to do so.
        """
        behind = next((lane for lane in self._lanes if lane.radix == 3), None)
        if behind is None:
            return poll
        due = perf_counter() + max(self._ratio, 1) * ahead.seconds + _EVEN_START
        seconds_before, memory = behind.seconds, self._resources.memory // 2

        def chase() -> None:
            poll()
            self.poll = poll  # The stepper polls too, and must not be entered twice.
            while 2 * (behind.seconds - seconds_before) < perf_counter() - due:
                behind.work(ahead.position, ahead.position, _RACING_SLICE, memory)
                if behind.position == ahead.position:
                    raise _CaughtUp
            self.poll = chase

        return chase

    def harvest(self, is_stored: Callable[[bytes], object], records: dict[bytes, bytes]) -> Iterator[Result]:
        """Finished inner edges, costliest first. Each adds the nodes it needs to `records`."""
        poll, self.poll = self.poll, lambda: None  # The caller is in the middle of saving.
        try:
            for lane in self._lanes:
                yield from lane.stepper.harvest(is_stored, records)
        finally:
            self.poll = poll
