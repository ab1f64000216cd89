"""A HashLife stepper, less what its radix decides: it cuts a run into jumps, and carries them out."""

from math import inf
from typing import ClassVar

from ...tree.forests.forest import Forest
from ...tree.forests.roots import Root
from ..stepper import Goal, Setup, Stepper
from .jumps import Jumper

_JUMPS_TO_THE_HORIZON = 8  # At least, so that a checkpoint is never far behind.
_COSTLY_JUMP = 3_000_000  # Rough nanoseconds.


class HashLifeStepper(Stepper):
    radix: ClassVar[int]
    first_jump: ClassVar[int]

    def __init__(self, state: Root, position: int, setup: Setup) -> None:
        super().__init__(state, position, setup)
        if state.forest.radix != self.radix:
            state = state.copied_to(Forest(self.radix, setup.context.poll))
        self._jumper = Jumper(state, setup.rule, setup.context.resources)
        self._first_state: Root | None = state
        self._ramp_from = 0
        """Jumps start small at this position, and grow with the distance from it."""
        self._size = self.first_jump
        self._longest_jump: float = inf

    @property
    def state(self) -> Root:
        return self._jumper.state

    @property
    def first_state(self) -> Root | None:
        return None if self.least_memory else self._first_state  # A collection renumbers the nodes.

    @property
    def jump(self) -> int:
        return self._jumper.jump

    @property
    def share(self) -> float:
        return self._jumper.share

    @property
    def memory(self) -> int:
        return self._jumper.forest.memory

    @property
    def least_memory(self) -> int:
        return self._jumper.least_memory

    @property
    def is_worth_challenging(self) -> bool:
        depth = max(self.state.level / 16, 1)  # Converting takes time as the square of it.
        return self._jumper.jump_work > _COSTLY_JUMP * depth**2

    def shrink(self, memory: int) -> None:
        if self.memory > memory:
            self._jumper.collect(memory)

    def start_short(self) -> None:
        self._jumper.give_up()
        self._ramp_from = self.position

    def take_over(self, state: Root, position: int) -> None:
        self._jumper.give_up()
        self._first_state = None
        self._jumper.state, self.position = state.copied_to(self._jumper.forest), position

    def _next_jump(self, horizon: int) -> int:
        """Jumps end on multiples of their size. So every run from one start meets the same nodes."""
        most = min(self.position - self._ramp_from, horizon // _JUMPS_TO_THE_HORIZON, self._longest_jump)
        while self._size * self.radix <= most:
            self._size *= self.radix
        while self._size > max(most, self.first_jump):
            self._size //= self.radix
        size = int(min(self._size, self._longest_jump))
        return size - self.position % size

    def work(self, goal: Goal, seconds: float, memory: int) -> None:
        jumper, left = self._jumper, goal.stop - self.position
        if not jumper.jump or jumper.jump > left:
            jumper.begin(min(self._next_jump(goal.horizon), goal.steps, left))
        jump = jumper.jump
        if self._work_on_jump(seconds, memory):
            self.position += jump

    def _work_on_jump(self, seconds: float, memory: int) -> bool:
        return self._jumper.work(seconds, memory)
