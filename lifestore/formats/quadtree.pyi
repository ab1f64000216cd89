from typing import final

from ..tree.forests.roots import Root

@final
class NodeReader:
    @property
    def offset(self) -> int:
        """Where the line that was read last starts."""
    @property
    def states(self) -> dict[int, int]:
        """The states above 1 that 2×2 leaves name, each with its first line's offset."""
    def read(self, text: bytes, start: int) -> int:
        """Reads node lines, and returns the offset of the first other line, or the text's length."""
    def count_unused(self) -> int:
        """How many nodes are no part of the last one, which has to be the largest."""
    def finish(self, number: int | None, has_states: bool) -> Root:
        """The tree of this node, or of the last. In a forest of bits, odd states are live. Call it once."""
