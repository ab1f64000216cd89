"""Settles claims about what a node becomes, by computing it with no stored edge."""

from ..machine import resources
from ..rules import Rule
from ..tree.geometry import as_root
from ..tree.node import Node
from .advance import advance
from .edges import whole_state_level
from .forest import Forest
from .program import compile_rule
from .roots import Root
from .stepper import Stepper


class Recomputer:
    """Keeps what it has computed for the last rule, since a run's edges overlap."""

    def __init__(self) -> None:
        self._resources = resources()
        self._resources = self._resources._replace(memory=self._resources.memory // 2)
        self._rule: Rule | None = None
        self._stepper: Stepper | None = None
        self._last_state: tuple[tuple[Rule, Node, int], Node] | None = None

    def state(self, rule: Rule, root: Node, steps: int) -> Node:
        if self._last_state is None or self._last_state[0] != (rule, root, steps):
            self._last_state = (rule, root, steps), advance(root, rule, steps, self._resources)
        return self._last_state[1]

    def edge_holds(self, rule: Rule, start: Node, steps: int, end: Node) -> bool:
        root = as_root(start)
        if whole_state_level(root.level, steps) <= start.level:  # Either stepper may have found this one.
            return self.state(rule, root, steps) == as_root(end)
        memory, threads, _, instructions = self._resources
        if self._stepper is None or rule != self._rule:
            self._rule = rule
            self._stepper = Stepper(Root(Forest(3), 0, 1), compile_rule(rule.table), instructions, threads)
        stepper = self._stepper
        stepper.state = Root.load(stepper.forest, start)
        stepper.begin_centre(start.level, steps)
        while not stepper.work(0.1, memory):
            pass
        return Node(stepper.state.level, stepper.forest.hash(*stepper.state[1:])) == as_root(end)
