"""The engine's one way to stored edges."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, Protocol

from ..model import Edge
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
