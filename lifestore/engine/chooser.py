"""Picks the fastest stepper by trial, and knows nothing of any but what the interface says.

One stepper leads. Once it has run for a moment, a rival starts from the same state on a small share of
the time. Their times over the same generations are compared as they go, and they change places when
the rival is clearly faster. A rival is dropped after a while, and the next is tried. When all have had
their turn, the round is repeated each time the run has become four times as long.
"""

from collections.abc import Callable, Mapping
from time import perf_counter
from typing import TypeVar

from ..tree.forests.roots import Root
from .contestant import Clock, Contestant
from .policy import Policy
from .stepper import Goal, Setup, Stepper

T = TypeVar("T")

MakeStepper = Callable[[Root, int, Setup], Stepper]


class _Overtaken(Exception):
    pass


class Chooser:
    """`first` leads at the start, if it is among the steppers. The state took `load_seconds` to load."""

    def __init__(
        self,
        steppers: Mapping[str, MakeStepper],
        state: Root,
        position: int,
        setup: Setup,
        first: str = "",
        load_seconds: float = 0.0,
        clock: Clock = perf_counter,
        policy: Policy = Policy(),  # noqa: B008
    ) -> None:
        self._steppers, self._setup, self._clock, self._policy = steppers, setup, clock, policy
        self._memory, self._load_seconds = setup.context.resources.memory, load_seconds
        usual = next(iter(steppers))
        self.leader = self._contestant(first if first in steppers else usual, state, position)
        self._rival: Contestant | None = None
        self._untried: list[str] = []
        self._next_round = 0.0 if self.leader.name == usual else policy.next_round(0)
        self._seconds = self._goal_started = self._trial_started = 0.0
        self._goal: Goal | None = None
        self._ratio = 1.0
        """The rival's time over the leader's."""
        self._evidence_from = 0.0
        self._reused_by_dropped = 0

    def _contestant(self, name: str, state: Root, position: int) -> Contestant:
        return Contestant(name, self._steppers[name](state, position, self._setup), self._clock)

    @property
    def contestants(self) -> list[Contestant]:
        return [self.leader, self._rival] if self._rival else [self.leader]

    @property
    def furthest(self) -> Contestant:
        return max(self.contestants, key=lambda each: (each.position, each.stepper.is_native))

    @property
    def memory(self) -> int:
        return sum(each.stepper.memory for each in self.contestants)

    @property
    def edges_reused(self) -> int:
        return self._reused_by_dropped + sum(each.stepper.edges_reused for each in self.contestants)

    def work(self, goal: Goal) -> None:
        """One slice, of whichever stepper's turn it is."""
        started = self._clock()
        if goal != self._goal:
            self._goal, self._goal_started = goal, self._seconds
        if self._is_trial_due():
            self._start_trial()
        leader, rival, policy, memory = self.leader, self._rival, self._policy, self._memory
        if rival and rival.seconds < self._allowance(rival):
            rival.work(goal, policy.short_slice, memory - max(leader.stepper.memory, memory // 2))
        else:
            is_young = len(self._steppers) > 1 and leader.stepper.is_native and self._seconds < policy.trial
            seconds = policy.short_slice + (self._seconds * policy.slice if is_young else policy.slice)
            leader.work(goal, seconds, memory - (rival.stepper.memory if rival else 0))
        if rival:
            self._judge(rival)
        self._seconds += self._clock() - started

    def _is_trial_due(self) -> bool:
        if (
            len(self._steppers) == 1
            or self._rival
            or not (self._untried or self._seconds >= self._next_round)
        ):
            return False
        is_slow = self._seconds - self._goal_started > max(self._policy.first_trial, self._load_seconds)
        return is_slow and self.leader.stepper.is_worth_challenging

    def _allowance(self, rival: Contestant) -> float:
        if self._trial_started > self._policy.trial:  # A late trial is over sooner at a larger share.
            return (self._seconds - self._trial_started) / 5
        return self._policy.allowance(self.leader.seconds, self._ratio, rival.stepper.is_native)

    def _start_trial(self) -> None:
        leader, stepper = self.leader, self.leader.stepper
        self._untried = self._untried or [name for name in self._steppers if name != leader.name]
        self._trial_started, self._evidence_from, self._ratio = self._seconds, 0.0, 1.0
        self._next_round = self._policy.next_round(self._seconds)
        is_resuming = leader.position == leader.first_position > 0
        if (is_resuming and stepper.edges_reused) or 2 * stepper.least_memory > self._memory // 4:
            self._untried = []  # Its saved jump is worth more than a trial, or there is no room for one.
            return
        if is_resuming:  # Only finished jumps can be compared.
            stepper.start_short()
        stepper.shrink(self._memory * 3 // 4)
        state, position = stepper.state, stepper.position
        if self._seconds < self._policy.trial and (first_state := stepper.first_state):
            state, position = first_state, leader.first_position
        self._rival = self._contestant(self._untried.pop(0), state, position)
        self._rival.stepper.start_short()

    def _judge(self, rival: Contestant) -> None:
        leader, policy = self.leader, self._policy
        end = min(rival.position, leader.position + leader.stepper.jump)
        if end > max(leader.first_position, rival.first_position) and rival.seconds >= self._evidence_from:
            start = max(rival.halfway(end), leader.first_position)
            times = rival.seconds_between(start, end), leader.seconds_between(start, end)
            if max(times) > policy.least_evidence:
                self._ratio = times[0] / max(times[1], 1e-9)
                if policy.wins(self._ratio, rival.stepper.is_native, self._seconds):
                    self._change_places(rival)
                    return
        is_over = rival.seconds > self._evidence_from + policy.trial_length(self._trial_started)
        if (is_over or self.memory > self._memory * 0.95) and rival.position <= leader.position:
            self._keep_only(leader)

    def _keep_only(self, winner: Contestant) -> None:
        self._reused_by_dropped = self.edges_reused - winner.stepper.edges_reused
        self.leader, self._rival = winner, None
        self._next_round = max(self._next_round, 4 * self._seconds)

    def _change_places(self, rival: Contestant) -> None:
        leader = self.leader
        self.leader, self._rival = rival, leader
        if leader.position > rival.position:
            catching_up = leader.seconds_between(rival.position, leader.position) * self._ratio
            if catching_up > 4 * self._load_seconds + self._policy.even_start:
                rival.take_over(leader.stepper.state, leader.position)
        # The new leader's tables are cold. It gets time to warm them before it is judged.
        self._ratio, self._evidence_from = 1 / max(self._ratio, 1e-9), 1.2 * leader.seconds

    def convert(self, conversion: Callable[[Root, Callable[[], None]], T]) -> T:
        """Converts the furthest state to the store's tree. The conversion calls its second argument often.

        For a vast and regular state that can take longer than the run. So once a native stepper would
        have got there by itself, it has half of the time to do so.
        """
        ahead, started = self.furthest, self._clock()
        native = next((each for each in self.contestants if each.stepper.is_native), ahead)
        if ahead.stepper.is_native:
            return conversion(ahead.stepper.state, lambda: None)
        due = started + max(self._ratio, 1) * ahead.seconds + self._policy.even_start
        goal = Goal(ahead.position, ahead.position, self._goal.horizon if self._goal else ahead.position)
        seconds_before = native.seconds

        def let_native_work() -> None:
            while native is not ahead and 2 * (native.seconds - seconds_before) < self._clock() - due:
                native.work(goal, self._policy.short_slice, self._memory // 2)
                if native.position == ahead.position:
                    raise _Overtaken

        try:
            return conversion(ahead.stepper.state, let_native_work)
        except _Overtaken:
            self._keep_only(native)
            return conversion(native.stepper.state, lambda: None)
        finally:
            ahead.seconds += self._clock() - started  # Converting is part of what it costs.
