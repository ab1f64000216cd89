from .forest import Forest

def resample(
    source: Forest, id: int, source_level: int, x: int, y: int, target: Forest, level: int, max_nodes: int
) -> int:
    """The id in `target` of the square of that level whose top left is at (x, y) inside the source node."""
