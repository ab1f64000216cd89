"""NumPy arrays, indexed [y, x]."""

from typing import Any

from ..errors import InputError, LifestoreError, LimitError
from ..tree import planes
from ..tree.bitmap import from_bitmap, to_bitmap
from ..tree.geometry import Box
from ..tree.node import Node, empty
from ..tree.regions import check_extent

try:
    import numpy
    from numpy.typing import ArrayLike, NDArray
except ImportError:
    raise LifestoreError("arrays need NumPy, which is not installed", "pip install numpy") from None

_MAX_CELLS = 10**9


def from_array(array: ArrayLike, states: int, x: int, y: int) -> Node:
    allowed = "0 and 1" if states == 2 else f"0 to {states - 1}"
    wanted = "zeros and ones, such as `array > 0`" if states == 2 else "the rule's states"
    hint = f"give a two-dimensional array of {wanted}"
    try:
        cells = numpy.asarray(array)
    except ValueError:
        raise InputError("the array's rows differ in length", hint) from None
    if cells.ndim != 2:
        raise InputError(f"the array has {cells.ndim} dimensions", hint)
    if cells.dtype != bool and not _has_only(cells, states):
        raise InputError(f"the array holds values other than {allowed}", hint)
    is_live = cells.astype(bool, copy=False)
    live = check_extent(_plane(is_live, x, y))
    if states == 2:
        return live
    less_one = cells.astype(numpy.uint8) - is_live
    bits = (less_one & 1 << bit for bit in range(8))
    return planes.root_of((live, *(_plane(bit, x, y) if bit.any() else empty(1) for bit in bits)), states)


def _has_only(cells: NDArray[Any], states: int) -> bool:
    return bool(((cells == 0) | (cells == 1) if states == 2 else numpy.isin(cells, range(states))).all())


def _plane(cells: NDArray[Any], x: int, y: int) -> Node:
    packed = numpy.packbits(cells, axis=1, bitorder="little")
    return from_bitmap([int.from_bytes(row.tobytes(), "little") for row in packed], x, y)


def to_array(root: Node, states: int, box: Box | None) -> NDArray[Any]:
    kind = bool if states == 2 else numpy.uint8
    if box is None:
        return numpy.zeros((0, 0), kind)
    if max(box.width, 64) * max(box.height, 64) > _MAX_CELLS:
        raise LimitError("the array would be past the limit of 10^9 cells", "give a smaller region")
    live, *bits = planes.planes_of(root, states)
    cells = _zeros_and_ones(live, box)
    for bit, plane in enumerate(bits):
        if plane:
            cells += _zeros_and_ones(plane, box) << bit
    return cells.view(kind)


def _zeros_and_ones(plane: Node, box: Box) -> NDArray[numpy.uint8]:
    stride = (box.width + 7) // 8
    data = b"".join([row.to_bytes(stride, "little") for row in to_bitmap(plane, box)])
    packed = numpy.frombuffer(data, numpy.uint8).reshape(box.height, stride)
    return numpy.unpackbits(packed, axis=1, count=box.width, bitorder="little")
