"""Evolving a root in one call, with no store."""

from ..rules import Rule
from ..tree.node import Node
from .evolution import Evolution, Resources


def advance(root: Node, rule: Rule, steps: int, resources: Resources | None = None) -> Node:
    evolution = Evolution(root, rule, resources)
    evolution.advance(steps)
    return evolution.root()
