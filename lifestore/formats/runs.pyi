from typing import final

@final
class RunWriter:
    def __init__(self, left: int, top: int) -> None:
        """Starts a body whose box has this top left corner."""
    def __len__(self) -> int: ...
    def add_band(self, top: int, xs: list[int], bodies: list[bytes]) -> None:
        """Adds level-1 nodes that lie side by side, from left to right, below those added before."""
    def finish(self) -> bytes: ...
