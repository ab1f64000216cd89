from collections.abc import Callable
from typing import final

from ..engine.kernel.kernels import Kernel
from ..tree.node import Node
from .orbits import Body, Orbit
from .sparse import Shape

@final
class Catalogue:
    """The objects of one rule that have been met."""

    def __init__(self, kernel: Kernel, table: bytes, orbit_of: Callable[[Shape], Orbit | None]) -> None: ...

@final
class Settled:
    @property
    def steps(self) -> int:
        """The least that settle the state."""
    def root(self) -> Node: ...
    def bodies(self) -> list[Body]: ...

def settle(catalogue: Catalogue, root: Node, most_steps: int) -> Settled | None:
    """None says nothing: the state may be too large, too slow to settle, or have unusual objects."""
