from typing import final

@final
class NodeReader:
    @property
    def offset(self) -> int:
        """Where the line that was read last starts."""
    @property
    def states(self) -> set[int]:
        """The states named by 2×2 leaves. Odd states are taken as live."""
    def read(self, text: bytes, start: int) -> int:
        """Reads node lines, and returns the offset of the first other line, or the text's length."""
    def finish(self) -> tuple[list[int | tuple[int, int, int, int, int]], int]:
        """The entries for `from_quadtree`, and how many nodes are no part of the root."""
