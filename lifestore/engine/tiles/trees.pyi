from ...tree.forests.forest import Forest
from .plane import Plane

MAX_LEVEL: int

def load(plane: Plane, forest: Forest, id: int, level: int) -> None: ...
def memory_for(forest: Forest, id: int, level: int, most: int) -> int:
    """The bytes of a tree's patches, counted only until they pass `most`."""

def to_tree(plane: Plane, forest: Forest) -> tuple[int, int]:
    """The id and level of its root."""
