"""The engine's one way to stored edges, and the levels at which whole states have theirs."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, Protocol

from ..model import Edge
from ..rules import Rule
from ..tree.geometry import side
from ..tree.node import Node

if TYPE_CHECKING:
    from .memos.source import MemoSource


class EdgeSource(Protocol):
    """The stored edges of one rule."""

    @property
    def memos(self) -> MemoSource: ...

    def is_empty(self) -> bool: ...

    def find(self, level: int, start: bytes, steps: int) -> Node | None:
        """The centre child of that node after that many steps, if it is known."""

    def leap(self, root: Node, generation: int, steps: int) -> tuple[Node, list[Edge]]:
        """Takes a state up to that many steps by stored edges alone. Gives where it got, and by which."""

    def offer(self, start: Node, generation: int, steps: int, end: Node, seconds: float) -> None:
        """Saves what a whole state became, if that needs no waiting and there is room."""


class Result(NamedTuple):
    """An edge that the engine has found. Its cost is in rough microseconds of work."""

    level: int
    start: bytes
    steps: int
    end: bytes
    cost: int


def whole_state_level(rule: Rule, root_level: int, steps: int) -> int:
    """The lowest level of a padded root whose centre child holds all that can grow in that many steps."""
    grid, level = rule.grid, root_level + 1
    reach = steps * rule._family.range + (max(grid.width, grid.height) if grid else 0)
    while side(level - 1) < side(root_level) + 2 * reach:
        level += 1
    return level + (rule.states > 2)  # A stack is a level above its planes.
