from .forest import Forest

def keep_matching(
    forest: Forest, level: int, marks: int, source: int, x: int, y: int, live: bytes, dead: bytes, memory: int
) -> int:
    """The marks from which the source's tile at (x, y) has these live cells and these dead ones."""

def draw(
    forest: Forest, level: int, target: int, marks: int, x: int, y: int, cells: bytes, memory: int
) -> int:
    """The target, and a tile of cells at (x, y) from each mark. What falls outside the node is lost."""
