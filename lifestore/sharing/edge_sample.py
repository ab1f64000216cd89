"""Recomputing a sample of the edges that arrive, in bounded time: one may stand for a week's work."""

import random
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import TYPE_CHECKING

from ..errors import FormatError
from ..model import Edge
from ..rules import Rule
from ..tree.geometry import as_root
from ..tree.node import Node

if TYPE_CHECKING:
    from ..engine.stepper import Stepper

SAMPLE_SIZE = 64
_TOTAL_SECONDS = 2.0
_EDGE_SECONDS = 0.5
_SLICE_SECONDS = 0.05
_MEMORY = 256 << 20


def _stepper(rule: Rule) -> "Stepper":
    from ..engine.forest import Forest
    from ..engine.program import compile_rule
    from ..engine.roots import Root
    from ..engine.stepper import Stepper
    from ..machine import resources

    return Stepper(Root(Forest(3), 0, 1), compile_rule(rule.table), resources().instructions, 1)


def _recomputed(stepper: "Stepper", start: Node, steps: int) -> Node | None:
    """The end of an edge as a root, or None if that takes too long."""
    deadline = perf_counter() + _EDGE_SECONDS
    stepper.state = stepper.state.load(stepper.forest, start)
    stepper.begin_centre(start.level, steps)
    while not stepper.work(_SLICE_SECONDS, _MEMORY):
        if perf_counter() > deadline:
            return None
    _, node, level = stepper.state
    return Node(level, stepper.forest.hash(node, level))


def check_sample(edges: Sequence[Edge], source: Callable[[bytes], bytes | None], name: str) -> int:
    """Gives how many were recomputed. The sender cannot foresee which are drawn."""
    sample = random.SystemRandom().sample(edges, min(len(edges), SAMPLE_SIZE))
    deadline, checked = perf_counter() + _TOTAL_SECONDS, 0
    stepper, rule = None, None
    for edge in sorted(sample, key=lambda edge: (edge.steps, edge.level)):
        if perf_counter() > deadline:
            break
        if stepper is None or edge.rule != rule:
            stepper, rule = _stepper(edge.rule), edge.rule
        end = _recomputed(stepper, Node(edge.level, edge.start, source), edge.steps)
        if end is None:
            stepper = None
        elif end == as_root(Node(edge.level - 1, edge.end, source)):
            checked += 1
        else:
            raise FormatError(
                f"{name} has a false edge: node {edge.start[:8].hex()} of level {edge.level}"
                f" does not become what it claims after {edge.steps:,} steps",
                "leave this source's edges out, and check its histories with `lifestore fsck --recompute`",
            )
    return checked
