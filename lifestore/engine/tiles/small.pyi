from ...tree.squares import Squares
from ..kernel.kernels import Kernel
from .plane import Plane

def plane_of(squares: Squares, kernel: Kernel) -> Plane: ...
def advance(plane: Plane, steps: int, seconds: float) -> int:
    """Gives the steps that there was time for."""

def squares_on(plane: Plane) -> Squares: ...
