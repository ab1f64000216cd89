"""A state that moves forward: chooses the jumps and the stepper, and looks for stored edges on the way."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from ..rules import Rule
from ..tree.node import Node
from .edges import EdgeSource, Result
from .forest import Forest
from .hashlife import instruction_sets
from .program import compile_rule
from .roots import Root
from .stepper import Stepper

Engine = Literal["auto", "9-ary", "radix-2"]


class Resources(NamedTuple):
    memory: int = 1 << 30
    threads: int = 1
    engine: Engine = "auto"
    instructions: str = instruction_sets()[-1]


class Evolution:
    """`poll` is called many times a second while it works, and may raise to stop it."""

    def __init__(
        self,
        root: Node,
        rule: Rule,
        resources: Resources | None = None,
        edges: EdgeSource | None = None,
        poll: Callable[[], None] = lambda: None,
        elapsed: int = 0,
        horizon: int = 0,
    ) -> None:
        self.resources = resources = resources or Resources()
        self.elapsed, self.horizon, self.poll, self.edges = elapsed, horizon, poll, edges
        self.between_slices: Callable[[], None] = lambda: None
        self.edges_reused = 0
        state = Root.load(Forest(3), root)
        if resources.engine == "radix-2":
            state = state.copied_to(Forest(2))
        self.stepper = Stepper(state, compile_rule(rule.table), resources.instructions, resources.threads)

    engine = "9-ary"
    memory = 0
    over_cap = False

    @property
    def position(self) -> int:
        return self.elapsed

    def advance(self, steps: int) -> None:
        stop, radix = self.elapsed + steps, self.stepper.forest.radix
        while self.elapsed < stop:
            jump = 432 if radix == 3 else 256
            while jump * radix <= min(self.elapsed, max(stop, self.horizon) // 9):
                jump *= radix
            jump = min(jump, stop - self.elapsed)
            self.stepper.begin(jump)
            while not self.stepper.work(0.025, self.resources.memory):
                if self.edges and radix == 3:
                    self.edges_reused += self.stepper.reuse(self.edges, 0.005)
                self.poll()
                self.between_slices()
            self.elapsed += jump
            self.poll()
            self.between_slices()

    def root(self, records: dict[bytes, bytes] | None = None, poll: Callable[[], None] | None = None) -> Node:
        """The state after the last finished jump. It loads from `records`, which gets the nodes it lacks."""
        state = self.stepper.state
        return (state if state.forest.radix == 3 else state.copied_to(Forest(3))).to_node(records)

    def harvest(self, is_stored: Callable[[bytes], object], records: dict[bytes, bytes]) -> Iterator[Result]:
        return self.stepper.harvest(is_stored, records)
