"""What must hold between records that are each well formed. Every check gives the fault, or None."""

from ..rules import Rule
from ..tree import planes
from ..tree.geometry import MAX_LEVEL, as_root
from ..tree.node import Node, count_cells
from . import Generation
from .states import is_on_grid, measure


def node_fault(node: Node) -> str | None:
    """Loads the node and its children, so it raises DamageError if one is missing or bad."""
    if not 1 <= node.level <= MAX_LEVEL or not node:
        return "is of no valid level, or empty"
    counted = count_cells(node.body) if node.level == 1 else sum(child.population for child in node.children)
    return None if counted == node.population else "has the wrong population"


def state_fault(root: Node, rule: Rule) -> str | None:
    if as_root(root) != root:
        return "has a root that is not at its lowest level"
    if rule.states > 2 and root:
        if (
            root.level < 2
            or planes.root_of(layers := planes.planes_of(root, rule.states), rule.states) != root
        ):
            return "has a root that is no stack of planes"
        if any(planes.outside(layers[1:], layers[0])) or planes.highest_state(layers) >= rule.states:
            return "has cells in states that its rule lacks"
    if rule.grid and not is_on_grid(measure(root, rule)[1], rule):
        return "has cells outside its grid"
    return None


def generation_fault(generation: Generation, root: Node, parent: Generation | None) -> str | None:
    if fault := state_fault(root, generation.rule):
        return fault
    population, box = measure(root, generation.rule)
    if generation.population != population:
        return "has the wrong population"
    if generation.bbox != box:
        return "has the wrong bounding box"
    if parent and generation.kind == "edit" and generation.generation != parent.generation:
        return "is an edit that changes the generation number"
    if parent and generation.kind == "evolve" and generation.rule != parent.rule:
        return "is an evolve that changes the rule"
    if parent and generation.kind == "evolve" and generation.generation <= parent.generation:
        return "is an evolve that does not raise the generation number"
    return None
