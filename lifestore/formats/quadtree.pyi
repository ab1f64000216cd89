from typing import final

from ..tree.forests.roots import Root

@final
class NodeReader:
    @property
    def offset(self) -> int:
        """Where the line that was read last starts."""
    @property
    def states(self) -> dict[int, int]:
        """The states above 1 that 2×2 leaves name, each with its first line's offset. Odd states are live."""
    def read(self, text: bytes, start: int) -> int:
        """Reads node lines, and returns the offset of the first other line, or the text's length."""
    def finish(self) -> tuple[Root, int]:
        """The root, and how many nodes are no part of the root."""
