"""Between trees and bitmaps. A bitmap is a list of rows, each a number whose bit i is column i."""

from collections.abc import Sequence

from .cells import from_squares, placed_nodes
from .geometry import TILE, Box
from .node import Node, from_tiles
from .regions import crop

_SQUARE = 3 * TILE


def to_bitmap(root: Node, box: Box) -> list[int]:
    """The cells of a box. Time and memory grow with its area."""
    (left, margin), (top, first) = divmod(box.xmin, TILE), divmod(box.ymin, TILE)
    stride = 2 * (box.xmax // TILE - left + 1)
    data = bytearray(stride * TILE * (box.ymax // TILE - top + 1))
    for x, y, tile in placed_nodes(crop(root, box), 0):
        start = stride * (y - top * TILE) + 2 * (x // TILE - left)
        for half in (0, 1):
            data[start + half : start + TILE * stride : stride] = tile.hash[half::2]
    return [
        int.from_bytes(data[stride * y : stride * (y + 1)], "little") >> margin
        for y in range(first, first + box.height)
    ]


def from_bitmap(rows: Sequence[int], x: int, y: int) -> Node:
    """The root of a bitmap whose top left cell is at (x, y)."""
    (left, margin), (top, first) = divmod(x + TILE, _SQUARE), divmod(y + TILE, _SQUARE)
    columns = (max(rows, default=0).bit_length() + margin) // _SQUARE + 1
    stride, padded = 6 * columns, [*[0] * first, *rows, *[0] * (-(first + len(rows)) % _SQUARE)]
    squares, body = {}, bytearray(288)
    for band in range(len(padded) // _SQUARE):
        lines = padded[band * _SQUARE : (band + 1) * _SQUARE]
        data = b"".join([(line << margin).to_bytes(stride, "little") for line in lines])
        for column in range(columns):
            for tile in range(9):
                start = tile // 3 * TILE * stride + 6 * column + tile % 3 * 2
                for half in (0, 1):
                    body[32 * tile + half : 32 * tile + 32 : 2] = data[
                        start + half : start + TILE * stride : stride
                    ]
            if node := from_tiles(bytes(body)):
                squares[left + column, top + band] = node
    return from_squares(squares)
