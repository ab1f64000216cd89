from ...tree.forests.forest import Forest
from ..kernel.kernels import Kernel

def passing_share(forest: Forest, kernel: Kernel) -> float:
    """Of the newest nodes, those with only gliders or spaceships, which fly both ways on one axis."""
