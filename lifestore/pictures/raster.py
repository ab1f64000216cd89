"""From a tree to a grid of shades, at any position and scale."""

from array import array
from math import gcd

from ..diff import Diff
from ..pattern import Pattern
from ..tree.geometry import TILE, Box, corner, pad, side
from ..tree.node import Node
from .framing import Frame
from .paint import Painter, overlay

_NATIVE_LEVELS = 9  # So far above the units, positions are small enough for the compiled code.


def rasterize(subject: Pattern | Diff, frame: Frame) -> bytes:
    """One byte for each of a frame's squares, row by row: a shade, in a diff's band if it changed."""
    if isinstance(subject, Diff):
        layers = (subject.after, subject.born_cells, subject.died_cells)
        return overlay(*(_shades(layer._root, frame) for layer in layers))
    return _shades(subject._root, frame)


def _shades(root: Node, frame: Frame) -> bytes:
    unit, unit_level = _unit(frame)
    left, columns = _lanes(frame.x, frame.columns, frame.scale, unit, corner(unit_level))
    top, rows = _lanes(frame.y, frame.rows, frame.scale, unit, corner(unit_level))
    painter = Painter(unit, unit_level, columns, rows)
    for x, y, node in _covering(pad(root, unit_level), frame.region, unit_level + _NATIVE_LEVELS):
        painter.paint(node, (x - left) // unit, (y - top) // unit)
    return painter.shades()


def _unit(frame: Frame) -> tuple[int, int]:
    """The side and level of what is counted whole: the largest node that fits a pixel, or part of a tile."""
    if frame.scale < TILE:
        return gcd(frame.scale, frame.x, frame.y, TILE), 0
    level = 0
    while side(level + 1) <= frame.scale:
        level += 1
    return side(level), level


def _lanes(start: int, pixels: int, scale: int, unit: int, origin: int) -> tuple[int, "array[int]"]:
    """Along one axis: where the first unit in sight starts, and the pixel that holds each one's middle."""
    first = start - (start - origin) % unit
    if first == start and unit == scale:
        return first, array("i", range(pixels))
    middles = range(first - start + unit // 2, pixels * scale + unit // 2, unit)
    lanes = array("i", [middle // scale for middle in middles])
    lanes[0], lanes[-1] = 0, pixels - 1  # Units that hang over the edge may hold cells inside it.
    return first, lanes


def _covering(root: Node, box: Box, level: int) -> list[tuple[int, int, Node]]:
    """The live nodes, of at most this level, that touch a box, each after its top left corner."""
    nodes = [(corner(root.level), corner(root.level), root)]
    for current in range(root.level, min(level, root.level) - 1, -1):
        size = side(current)
        nodes = [
            (x, y, node)
            for x, y, node in nodes
            if node and box.xmin - size < x <= box.xmax and box.ymin - size < y <= box.ymax
        ]
        if current > level:
            step = size // 3
            nodes = [
                (x + index % 3 * step, y + index // 3 * step, child)
                for x, y, node in nodes
                for index, child in enumerate(node.children)
            ]
    return nodes
