from .forest import Forest

OVERLAID: int
"""Set in the id of an overlay, where that stands for a node."""

def overlay(forest: Forest, first: int, second: int, level: int) -> int: ...
def layers_of(forest: Forest, id: int) -> tuple[int, int]:
    """A plain node is a first layer."""

def merged(forest: Forest, id: int, level: int) -> int:
    """The plain node with the cells of both layers."""
