"""What `--until-stable` asks of the analysis, which lies above runs and so is handed in."""

from collections.abc import Callable
from typing import Protocol

from ..engine.context import Context
from ..rules import Rule
from ..tree.node import Node


class Settling(Protocol):
    """For the states of one run."""

    never_settles: bool
    """Whether a test has proved that."""

    def is_settled(self, root: Node, generation: int) -> bool: ...

    def first_settled(self, unsettled: Node, generation: int, steps: int, settled: Node) -> tuple[int, Node]:
        """Given a state, some steps and their settled result: the least steps that settle it, and theirs."""


SettlingOf = Callable[[Node, Rule, Context], Settling]
"""Of a run's first state. Raises InputError if there is no telling when it settles."""
