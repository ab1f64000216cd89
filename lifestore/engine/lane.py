"""One stepper's way through a run: its jumps, its look-ups of stored edges, and their times."""

from bisect import bisect_left
from math import inf
from time import perf_counter

from .edges import EdgeSource
from .stepper import Stepper

_FIRST_JUMP = {2: 256, 3: 432}
_JUMPS_TO_THE_HORIZON = 8  # At least, so that a checkpoint is never far behind.

# Radix 2 has no inner edges, so a jump is what a kill loses.
_GROW_BELOW_SECONDS = 2.0
_SHRINK_ABOVE_SECONDS = 8.0
GIVE_UP_SECONDS = 30.0

# Stored edges are looked for between slices, so slices are short while that pays.
_SHORTEST_SLICE, _ASKING_SLICE = 0.0005, 0.04
_MAX_MARKS = 4096


class Lane:
    """Positions are steps since the start of the run."""

    def __init__(self, stepper: Stepper, position: int, horizon: int, edges: EdgeSource | None) -> None:
        self.stepper, self.position, self.horizon = stepper, position, horizon
        self.radix = stepper.forest.radix
        self.seconds = 0.0
        self.edges_reused = 0
        self.ramp_from = 0
        """Jumps start small at this position, and grow with the distance from it."""
        self._edges = edges if self.radix == 3 else None
        self._slice = _SHORTEST_SLICE
        self._marks = [(position, 0.0)]
        self._last_size = _FIRST_JUMP[self.radix]
        self._longest_jump: float = inf
        self._seconds_before_shrinking = inf
        self._patience = GIVE_UP_SECONDS

    def _size(self) -> int:
        most = min(self.position - self.ramp_from, self.horizon // _JUMPS_TO_THE_HORIZON, self._longest_jump)
        while self._last_size * self.radix <= most:
            self._last_size *= self.radix
        while self._last_size > max(most, _FIRST_JUMP[self.radix]):
            self._last_size //= self.radix
        return int(min(self._last_size, self._longest_jump))

    def _next_jump(self) -> int:
        """Jumps end on multiples of their size. So every run from one start meets the same inner edges."""
        size = self._size()
        return size - self.position % size

    def work(self, stop: int, longest_jump: int, seconds: float, memory: int) -> None:
        started, stepper = perf_counter(), self.stepper
        if not stepper.jump or stepper.jump > stop - self.position:
            stepper.begin(min(self._next_jump(), longest_jump, stop - self.position))
        jump = stepper.jump
        edges = self._edges if self._edges and not self._edges.is_empty() else None
        is_done = stepper.work(min(seconds, self._slice) if edges else seconds, memory)
        if edges and not is_done:
            found = stepper.reuse(edges, self._slice / 2)
            self.edges_reused += found
            self._slice = _SHORTEST_SLICE if found else min(self._slice * 1.25, _ASKING_SLICE)
        self.seconds += perf_counter() - started
        if is_done:
            self.position += jump
            if len(self._marks) == _MAX_MARKS:
                del self._marks[1:-1:2]
            self._marks.append((self.position, self.seconds))
        if self.radix == 2:
            self._keep_jumps_short(jump, is_done)

    def _keep_jumps_short(self, jump: int, is_done: bool) -> None:
        seconds, size = self.stepper.jump_seconds, 1 << (jump - 1).bit_length()
        if not is_done:
            if seconds > self._patience and size > 1:
                # Its results stay memoized. Patience grows, in case even short jumps are this slow.
                self.stepper.give_up()
                self._longest_jump, self._patience = max(size // 8, 1), 2 * self._patience
            return
        self._patience = GIVE_UP_SECONDS
        if seconds < _GROW_BELOW_SECONDS:
            longer = size * (16 if 16 * seconds < _GROW_BELOW_SECONDS else 2)
            if longer > self._longest_jump:
                self._longest_jump, self._seconds_before_shrinking = longer, inf
        elif _SHRINK_ABOVE_SECONDS < seconds < 0.75 * self._seconds_before_shrinking:
            self._longest_jump, self._seconds_before_shrinking = max(size // 2, 1), seconds
        else:
            self._longest_jump = size

    def move_to(self, position: int) -> None:
        """For when the stepper was given a later state. What was measured before no longer compares."""
        self.stepper.give_up()
        if self.radix == 2:
            self._longest_jump = min(self._longest_jump, self._size())
        else:
            self.ramp_from = 0
        self.position, self._marks = position, [(position, self.seconds)]

    @property
    def first_position(self) -> int:
        return self._marks[0][0]

    def seconds_at(self, position: int) -> float:
        """The time it took to get there. Inside the jump in hand, the least that it can turn out to be."""
        marks = [*self._marks, (self.position + self.stepper.jump, self.seconds)]
        index = bisect_left(marks, (position, -inf), 1)
        (left, before), (right, after) = marks[index - 1], marks[index]
        return before + (after - before) * ((position - left) / max(right - left, 1))

    def halfway(self, position: int) -> int:
        """The last end of a jump that it reached in half of the time that it took to a position."""
        seconds = (self._marks[0][1] + self.seconds_at(position)) / 2
        return max(reached for reached, spent in self._marks if spent <= seconds and reached <= position)
