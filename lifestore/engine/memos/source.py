"""The engine's one way to the memos of a store."""

from collections.abc import Callable
from typing import Protocol

from ...model.memo import Memo, Part
from ...tree.node import Node
from ..context import Context


class MemoSource(Protocol):
    """Those of one rule."""

    def parts(self) -> list[Part]: ...

    @property
    def relatives(self) -> set[bytes]:
        """The keys of states that the one in hand has come from."""

    def load(self, part: Part, context: Context) -> Memo | None: ...

    def keep(self, memo: Callable[[], Memo]) -> None:
        """Holds it in memory, in place of the last, and lists it among the parts. It is made when needed."""

    def budget(self) -> int: ...

    def unsaved_size(self, memo: Memo) -> int: ...

    def save(self, memo: Memo, context: Context) -> int:
        """Gives the bytes written, which are 0 if it could not."""

    def remove(self, *names: str) -> None: ...

    def winner(self) -> str:
        """The stepper that led when this history was last worked on, if that is known."""

    def note_winner(self, stepper: str) -> None: ...

    def state(self, key: bytes) -> Node | None:
        """The stored tree with this root, if there is one."""
