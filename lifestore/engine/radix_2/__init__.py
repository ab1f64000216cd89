"""HashLife on a quadtree. It has no inner edges, so a jump is what a kill loses, and jumps are kept short."""

from math import inf

from ...tree.forests.roots import Root
from ..hashlife.stepper import HashLifeStepper
from ..stepper import Setup

_GROW_BELOW_SECONDS = 2.0
_SHRINK_ABOVE_SECONDS = 8.0
GIVE_UP_SECONDS = 30.0


class Radix2(HashLifeStepper):
    radix, first_jump = 2, 256

    def __init__(self, state: Root, position: int, setup: Setup) -> None:
        super().__init__(state, position, setup)
        self._ramp_from = position  # It cannot know yet how long a jump is short enough.
        self._seconds_before_shrinking = inf
        self._patience = GIVE_UP_SECONDS

    def take_over(self, state: Root, position: int) -> None:
        self._longest_jump = min(self._longest_jump, 2 * self._size)
        super().take_over(state, position)

    def _work_on_jump(self, seconds: float, memory: int) -> bool:
        size = 1 << (self.jump - 1).bit_length()
        is_done = self._jumper.work(seconds, memory)
        if is_done:
            self._size_next_jump(size, self._jumper.jump_seconds)
        elif self._jumper.jump_seconds > self._patience and size > 1:
            # Its results stay in the tables. Patience grows, in case even short jumps are this slow.
            self._jumper.give_up()
            self._longest_jump, self._patience = max(size // 8, 1), 2 * self._patience
        return is_done

    def _size_next_jump(self, size: int, seconds: float) -> None:
        self._patience = GIVE_UP_SECONDS
        if seconds < _GROW_BELOW_SECONDS:
            longer = size * (16 if 16 * seconds < _GROW_BELOW_SECONDS else 2)
            if longer > self._longest_jump:
                self._longest_jump, self._seconds_before_shrinking = longer, inf
        elif _SHRINK_ABOVE_SECONDS < seconds < 0.75 * self._seconds_before_shrinking:
            self._longest_jump, self._seconds_before_shrinking = max(size // 2, 1), seconds
        else:
            self._longest_jump = size
