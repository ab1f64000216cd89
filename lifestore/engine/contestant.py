"""A stepper, with the time that it took to reach each position."""

from bisect import bisect_left
from collections.abc import Callable
from math import inf

from ..tree.forests.roots import Root
from .stepper import Goal, Stepper

Clock = Callable[[], float]

_MAX_MARKS = 4096


class Contestant:
    def __init__(self, name: str, stepper: Stepper, clock: Clock) -> None:
        self.name, self.stepper, self._clock = name, stepper, clock
        self.seconds = 0.0
        self._marks = [(stepper.position, 0.0)]

    @property
    def position(self) -> int:
        return self.stepper.position

    @property
    def first_position(self) -> int:
        return self._marks[0][0]

    def work(self, goal: Goal, seconds: float, memory: int) -> None:
        started = self._clock()
        self.stepper.work(goal, seconds, memory)
        self.seconds += self._clock() - started
        if self.position > self._marks[-1][0]:
            if len(self._marks) == _MAX_MARKS:
                del self._marks[1:-1:2]
            self._marks.append((self.position, self.seconds))

    def take_over(self, state: Root, position: int) -> None:
        """What was timed before no longer compares."""
        self.stepper.take_over(state, position)
        self._marks = [(position, self.seconds)]

    def seconds_at(self, position: int) -> float:
        """The time it took to get there. Inside the jump in hand, the least that it can turn out to be."""
        marks = [*self._marks, (self.position + self.stepper.jump, self.seconds)]
        index = bisect_left(marks, (position, -inf), 1)
        (left, before), (right, after) = marks[index - 1], marks[index]
        return before + (after - before) * ((position - left) / max(right - left, 1))

    def seconds_between(self, start: int, end: int) -> float:
        return self.seconds_at(end) - self.seconds_at(start)

    def halfway(self, position: int) -> int:
        """The last end of a jump that it reached in half of the time that it took to a position."""
        seconds = (self._marks[0][1] + self.seconds_at(position)) / 2
        return max(reached for reached, spent in self._marks if spent <= seconds and reached <= position)
