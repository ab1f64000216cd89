"""What `--until-stable` asks of the analysis, which lies above runs and so is handed in."""

from collections.abc import Callable
from typing import NamedTuple

from ..engine.context import Context
from ..rules import Rule
from ..tree.node import Node


class Settling(NamedTuple):
    is_settled: Callable[[Node, Rule, Context], bool]
    first_settled: Callable[[Node, Rule, int, Node, Context], tuple[int, Node]]
    """Given a state, some steps and their settled result: the least steps that settle it, and theirs."""
