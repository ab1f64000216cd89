"""Where an object is, and where a ship is going."""

from collections.abc import Iterator

from ..tree.cells import Cell
from .sparse import Part


def cells_of(part: Part) -> Iterator[Cell]:
    shape, left, top = part
    return ((left + (cell & 0xFFFFFFFF), top + (cell >> 32)) for cell in memoryview(shape).cast("q"))
