"""A small PNG of a whole pattern, for notebooks. Its cost is bounded by its pixels."""

import struct
import zlib

from ..tree.bitmap import to_bitmap
from ..tree.cells import placed_nodes
from ..tree.geometry import TILE, Box, bounding_box, side
from ..tree.node import Node

_SIZE = 400
_MAX_ZOOM = 12
_PALETTE = bytes([255, 255, 255, 24, 32, 48])


def thumbnail(root: Node) -> bytes:
    box = bounding_box(root) or Box(0, 0, 0, 0)
    extent = max(box.width, box.height)
    pixels = _from_cells(root, box, extent) if extent < _SIZE * TILE // 2 else _from_nodes(root, box, extent)
    return _png(pixels, min(_MAX_ZOOM, max(1, _SIZE // max(len(pixels), len(pixels[0])))))


def _from_cells(root: Node, box: Box, extent: int) -> list[bytearray]:
    scale = -(-extent // _SIZE)
    rows, mask, pixels = to_bitmap(root, box), (1 << scale) - 1, []
    for y in range(0, box.height, scale):
        merged = 0
        for row in rows[y : y + scale]:
            merged |= row
        pixels.append(bytearray(merged >> x & mask != 0 for x in range(0, box.width, scale)))
    return pixels


def _from_nodes(root: Node, box: Box, extent: int) -> list[bytearray]:
    """One pixel for each node of the lowest level at which they fit."""
    level = next(level for level in range(root.level + 1) if extent <= side(level) * (_SIZE - 1))
    lit = [(x // side(level), y // side(level)) for x, y, _ in placed_nodes(root, level)]
    xs, ys = {x for x, _ in lit}, {y for _, y in lit}
    left, top = min(xs), min(ys)
    pixels = [bytearray(max(xs) - left + 1) for _ in range(max(ys) - top + 1)]
    for x, y in lit:
        pixels[y - top][x - left] = 1
    return pixels


def _png(pixels: list[bytearray], zoom: int) -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    gap = 1 if zoom >= 4 else 0
    blank = bytearray(len(pixels[0]))
    drawn = (bytes(zoom), b"\1" * (zoom - gap) + bytes(gap))
    lines = []
    for row in (blank, *pixels, blank):
        line = b"".join([drawn[pixel] for pixel in (0, *row, 0)])
        lines += [line] * (zoom - gap) + [bytes(len(line))] * gap
    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBBBBB", len(lines[0]), len(lines), 8, 3, 0, 0, 0))
        + chunk(b"PLTE", _PALETTE)
        + chunk(b"IDAT", zlib.compress(b"".join([b"\0" + line for line in lines])))
        + chunk(b"IEND", b"")
    )
