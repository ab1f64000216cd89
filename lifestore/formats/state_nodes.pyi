from ..tree.forests.forest import Forest

def node_lines(forest: Forest, id: int, level: int) -> bytes:
    """A line for each distinct node of the tree, children first."""
