from typing import final

@final
class RunWriter:
    def __init__(self, left: int, top: int, has_states: bool) -> None:
        """Starts a body whose box has this top left corner."""
    def __len__(self) -> int: ...
    def add_band(self, top: int, xs: list[int], bodies: list[bytes]) -> None:
        """Adds squares that lie side by side, from left to right, below those added before.

        A square is the bodies of its level-1 nodes in the first few planes, joined.
        """
    def finish(self) -> bytes: ...
