"""NumPy arrays, indexed [y, x]."""

from ..errors import InputError, LifestoreError
from ..tree.bitmap import from_bitmap, to_bitmap
from ..tree.geometry import Box
from ..tree.node import Node

try:
    import numpy
    from numpy.typing import ArrayLike, NDArray
except ImportError:
    raise LifestoreError("arrays need NumPy, which is not installed", "pip install numpy") from None


def from_array(array: ArrayLike, x: int, y: int) -> Node:
    hint = "give a two-dimensional array of zeros and ones, such as `array > 0`"
    try:
        cells = numpy.asarray(array)
    except ValueError:
        raise InputError("the array's rows differ in length", hint) from None
    if cells.ndim != 2:
        raise InputError(f"the array has {cells.ndim} dimensions", hint)
    if cells.dtype != bool and not ((cells == 0) | (cells == 1)).all():
        raise InputError("the array holds values other than 0 and 1", hint)
    packed = numpy.packbits(cells.astype(bool, copy=False), axis=1, bitorder="little")
    return from_bitmap([int.from_bytes(row.tobytes(), "little") for row in packed], x, y)


def to_array(root: Node, box: Box | None) -> NDArray[numpy.bool_]:
    if box is None:
        return numpy.zeros((0, 0), bool)
    stride = (box.width + 7) // 8
    data = b"".join([row.to_bytes(stride, "little") for row in to_bitmap(root, box)])
    packed = numpy.frombuffer(data, numpy.uint8).reshape(box.height, stride)
    return numpy.unpackbits(packed, axis=1, count=box.width, bitorder="little").view(bool)
