"""Checks on what callers pass in."""

from ..errors import InputError
from ..model.states import without_marks
from ..pattern import Pattern
from ..rules.rule import Rule, runs_on_bits
from ..tree.node import Node


def check_pattern(pattern: Pattern) -> Pattern:
    if not isinstance(pattern, Pattern):
        raise InputError(
            f"expected a Pattern, not a {type(pattern).__name__}",
            "get one from store.pattern(revision) or Pattern.read(name)",
        )
    return pattern


def obstacle_to_objects(root: Node, rule: Rule) -> str | None:
    """What keeps a state from being taken apart into objects, as a message names it."""
    if runs_on_bits(without_marks(root, rule)[1]):
        return None
    if rule.grid:
        is_finite = rule.grid.width and rule.grid.height
        return f"{rule}, which is {'on a bounded grid' if is_finite else 'bounded along only one axis'}"
    if rule.family in ("History", "Super"):
        return f"{rule} with cells in state 6"
    return f"the rule table {rule}" if rule.family == "rule table" else f"the {rule.family} rule {rule}"
