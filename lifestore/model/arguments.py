"""Checks on the numbers, cells, regions and states that callers pass in."""

from operator import index
from typing import Any

from ..errors import InputError
from ..rules import Rule
from ..tree.cells import Cell
from ..tree.geometry import Box
from ..tree.limits import check_limit
from .states import check_state


def checked_integer(value: Any, what: str) -> int:
    """Python's integers and NumPy's, within the limit."""
    return check_limit(index(value) if hasattr(value, "__index__") else value, what)


def checked_state(state: int, rule: Rule) -> int:
    return check_state(checked_integer(state, "a state"), rule)


def checked_cell(cell: Cell) -> Cell:
    try:
        x, y = cell
    except (TypeError, ValueError):
        raise InputError("a cell is a pair of integers", "write it like (3, -4)") from None
    return checked_integer(x, "a coordinate"), checked_integer(y, "a coordinate")


def checked_box(region: tuple[int, int, int, int]) -> Box:
    try:
        box = Box(*(checked_integer(bound, "a coordinate") for bound in region))
    except TypeError:
        raise InputError("a region is four integers", "write it as (xmin, ymin, xmax, ymax)") from None
    if box.width < 1 or box.height < 1:
        raise InputError("the region ends before it starts", "write it as xmin, ymin, xmax, ymax")
    return box
