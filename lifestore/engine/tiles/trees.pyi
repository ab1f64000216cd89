from ...tree.forests.forest import Forest
from .plane import Plane

PATCH_BYTES: int

def load(plane: Plane, forest: Forest, id: int, level: int) -> None: ...
def count_patches(forest: Forest, id: int, level: int, most: int) -> int:
    """About how many a tree of either radix would take, counted only up to `most`."""

def to_tree(plane: Plane, forest: Forest) -> tuple[int, int]:
    """The id and level of its root."""

def count_squares(forest: Forest, id: int, level: int, most: int) -> int:
    """The nodes of level 1, at each place where they lie, up to so many."""
