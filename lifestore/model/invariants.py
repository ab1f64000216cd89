"""What must hold between records that are each well formed. Every check gives the fault, or None."""

from ..tree.geometry import MAX_LEVEL, as_root, bounding_box
from ..tree.node import Node, count_cells
from . import Generation


def node_fault(node: Node) -> str | None:
    """Loads the node and its children, so it raises DamageError if one is missing or bad."""
    if not 1 <= node.level <= MAX_LEVEL or not node:
        return "is of no valid level, or empty"
    counted = count_cells(node.body) if node.level == 1 else sum(child.population for child in node.children)
    return None if counted == node.population else "has the wrong population"


def generation_fault(generation: Generation, root: Node, parent: Generation | None) -> str | None:
    if as_root(root) != root:
        return "has a root that is not at its lowest level"
    if generation.population != root.population:
        return "has the wrong population"
    if generation.bbox != bounding_box(root):
        return "has the wrong bounding box"
    if parent and generation.kind == "edit" and generation.generation != parent.generation:
        return "is an edit that changes the generation number"
    if parent and generation.kind == "evolve" and generation.rule != parent.rule:
        return "is an evolve that changes the rule"
    if parent and generation.kind == "evolve" and generation.generation <= parent.generation:
        return "is an evolve that does not raise the generation number"
    return None
