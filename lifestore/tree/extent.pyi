from .node import Node

def margins(root: Node) -> list[int]:
    """How many lines are empty at the left, top, right and bottom. Loads only the nodes along those."""
