from collections.abc import Sequence
from typing import final

from ..tree.planes import Planes

def alphabet(
    dead: bytes,
    live: bytes,
    next_row: bytes = b"",
    end_of_row: bytes = b"",
    skip: bytes = b"",
    counts: bool = False,
    prefixes: bytes = b"",
    states: Sequence[int] = (),
) -> bytes:
    """What each symbol does to the pen. `end_of_row` is `next_row`, except on a blank line.

    With `states`, the capitals A to X are the codes 1 to 24, and each of up to ten `prefixes` adds 24 more
    than the one before. A code is drawn in the state at its index, and stops the pen if it has none.
    """

@final
class Canvas:
    """Cells being drawn by a pen, which starts at the origin. Raises LimitError when there are too many."""

    @property
    def offset(self) -> int:
        """Where in its text the pen last read."""
    @property
    def digits(self) -> int:
        """Not zero while a run count waits for its symbol."""
    @property
    def was_moved(self) -> bool: ...
    def move_to(self, x: int, y: int) -> None:
        """Moves the pen, and the left margin with it."""
    def draw(self, text: bytes, start: int, alphabet: bytes) -> int:
        """Draws runs, and returns the offset of the first symbol it cannot take, or the text's length."""
    def plot(self, text: bytes) -> int:
        """Draws lines of `x y`, and returns the offset of the first other line, or the text's length."""
    def finish(self) -> Planes:
        """All that was drawn. The canvas is spent."""
