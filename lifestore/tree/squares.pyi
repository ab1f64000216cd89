from .node import Node

class Squares:
    def root(self) -> Node:
        """Where several lie in one place, their union counts."""
    def moved(self, dx: int, dy: int) -> Squares | None:
        """None if that is too far."""

def squares_of(root: Node, most: int) -> Squares | None:
    """None if it has more squares than that, or is very wide."""
