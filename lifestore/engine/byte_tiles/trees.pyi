from ...tree.forests.forest import Forest
from .board import Board

MAX_LEVEL: int

def load(board: Board, forest: Forest, id: int, level: int, memory: int) -> bool:
    """Into a new board. False if it would take more than so many bytes."""

def squares_of(board: Board, forest: Forest) -> dict[tuple[int, int], int]:
    """The node of each patch that has cells, by its position."""

def fingerprint(board: Board, may_move_across: bool, may_move_down: bool) -> int: ...
