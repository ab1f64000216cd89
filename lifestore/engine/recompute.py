"""Settles claims about what a node becomes, by computing it with no stored edge."""

from collections.abc import Callable

from ..machine import resources
from ..rules import Rule
from ..tree.geometry import as_root
from ..tree.node import Node
from .edges import whole_state_level
from .evolution import Evolution
from .forest import Forest
from .program import compile_rule
from .roots import Root
from .stepper import Stepper

_NINE_ARY_SECONDS = 0.1  # A whole state that takes longer may be one for radix 2.


class Recomputer:
    """Keeps its results for the last rule, since a run's edges overlap. `poll` may raise to stop it."""

    def __init__(self, poll: Callable[[], None] = lambda: None, memory: int | None = None) -> None:
        self._poll = poll
        self._resources = resources(memory)
        self._resources = self._resources._replace(memory=self._resources.memory // 2)
        self._rule: Rule | None = None
        self._stepper: Stepper | None = None
        self._last_state: tuple[tuple[Rule, Node, int], Node] | None = None

    def state(self, rule: Rule, root: Node, steps: int) -> Node:
        if self._last_state is None or self._last_state[0] != (rule, root, steps):
            evolution = Evolution(root, rule, self._resources, poll=self._poll)
            evolution.advance(steps)
            self._last_state = (rule, root, steps), evolution.root()
        return self._last_state[1]

    def edge_holds(self, rule: Rule, start: Node, steps: int, end: Node) -> bool:
        root = as_root(start)
        is_whole = whole_state_level(root.level, steps) <= start.level
        if is_whole and self._last_state and self._last_state[0] == (rule, root, steps):
            return self._last_state[1] == as_root(end)
        memory, threads, _, instructions = self._resources
        if self._stepper is None or rule != self._rule:
            self._rule = rule
            self._stepper = Stepper(Root(Forest(3), 0, 1), compile_rule(rule.table), instructions, threads)
        stepper = self._stepper
        stepper.state = Root.load(stepper.forest, start)
        stepper.begin_centre(start.level, steps)
        while not stepper.work(0.05, memory):
            self._poll()
            if is_whole and stepper.jump_seconds > _NINE_ARY_SECONDS:
                return self.state(rule, root, steps) == as_root(end)
        return Node(stepper.state.level, stepper.forest.hash(*stepper.state[1:])) == as_root(end)
