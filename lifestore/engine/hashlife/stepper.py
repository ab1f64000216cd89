"""A HashLife stepper, less what its radix decides: it cuts a run into jumps, and carries them out."""

from math import inf
from typing import ClassVar, NamedTuple

from ...tree.forests.forest import Forest
from ...tree.forests.roots import Root
from ...tree.geometry import TILE
from ..stepper import Goal, Setup, Stepper
from .jumps import Jumper

_JUMPS_TO_THE_HORIZON = 8  # At least, so that a checkpoint is never far behind.
_WORTH_ALIGNING, _DEEPEST_ALIGNED = 256, 256
_COSTLY_JUMP = 3_000_000  # Rough nanoseconds.


class _Start(NamedTuple):
    position: int
    state: Root
    collections: int
    """Its id holds only until the next."""


class HashLifeStepper(Stepper):
    radix: ClassVar[int]
    first_jump: ClassVar[int]
    is_layered: ClassVar[bool] = False

    def __init__(self, state: Root, position: int, setup: Setup) -> None:
        super().__init__(state, position, setup)
        self._is_warm = setup.is_warm and state.forest.radix == self.radix
        if state.forest.radix != self.radix:
            state = state.copied_to(Forest(self.radix, setup.context.poll))
        self._jumper = Jumper(state, setup.rule, setup.context.resources, self.is_layered)
        self._first_state: Root | None = state
        self._collections = state.forest.collections
        self._origin, self._ramp_from = setup.origin, 0
        """Jumps start small at this position, and grow with the distance from it."""
        self._size, self._jump = self.first_jump, 0
        self._cut_short: _Start | None = None
        self._longest_jump: float = inf

    @property
    def state(self) -> Root:
        return self._jumper.state

    @property
    def first_state(self) -> Root | None:
        return (
            self._first_state if self.tables.collections == self._collections else None
        )  # A collection renumbers the nodes.

    @property
    def tables(self) -> Forest:
        return self._jumper.forest

    @property
    def jump(self) -> int:
        return self._jump if self._jumper.jump else 0

    @property
    def share(self) -> float:
        return self._jumper.share

    @property
    def memory(self) -> int:
        return self._jumper.memory

    @property
    def least_memory(self) -> int:
        return self._jumper.least_memory

    @property
    def is_worth_challenging(self) -> bool:
        depth = max(self._jumper.state.level / 16, 1)  # Converting takes time as the square of it.
        return self._jumper.jump_work > _COSTLY_JUMP * depth**2

    def shrink(self, memory: int) -> None:
        if self.memory > memory:
            self._jumper.collect(memory)

    def start_short(self) -> None:
        self._jumper.give_up()
        self._ramp_from, self._is_warm = self.position, False

    def take_over(self, state: Root, position: int) -> None:
        self._jumper.give_up()
        self._first_state = self._cut_short = None
        self._jumper.state, self.position = state.copied_to(self._jumper.forest), position

    def _jump_size(self, horizon: int) -> int:
        # With a memo, short jumps would only go over the whole state again and again.
        ramp = inf if self._is_warm else self.position - self._ramp_from
        most = min(ramp, horizon // _JUMPS_TO_THE_HORIZON, self._longest_jump)
        while self._size * self.radix <= most:
            self._size *= self.radix
        while self._size > max(most, self.first_jump):
            self._size //= self.radix
        return int(min(self._size, self._longest_jump))

    def _begin_jump(self, goal: Goal) -> None:
        """Jumps go from and to generations that are multiples of their size, so all runs meet the same nodes.

        A jump that a stop cut short is not built on: the next starts where that one did, and finds most of
        its way in the tables. Failing that, ever longer jumps get back in step. For a few steps neither pays.
        """
        size, start = (
            self._jump_size(goal.horizon),
            _Start(self.position, self._jumper.state, self.tables.collections),
        )
        if goal.steps >= _WORTH_ALIGNING and start.state.level <= _DEEPEST_ALIGNED:
            if self._cut_short and self._cut_short.collections == start.collections:
                start = self._cut_short
            unit = TILE
            while unit < size and (self._origin + start.position) % unit == 0:
                unit *= self.radix
            size = min(size, unit)
        whole = size - (self._origin + self.position) % size
        self._jump = min(whole, goal.steps, goal.stop - self.position)
        self._cut_short = start if self._jump < whole and goal.steps >= _WORTH_ALIGNING else None
        self._jumper.begin(self.position - start.position + self._jump, start.state)

    def work(self, goal: Goal, seconds: float, memory: int) -> None:
        if not 0 < self.jump <= goal.stop - self.position:
            self._begin_jump(goal)
        if self._work_on_jump(seconds, memory):
            self.position += self._jump

    def _work_on_jump(self, seconds: float, memory: int) -> bool:
        return self._jumper.work(seconds, memory)
