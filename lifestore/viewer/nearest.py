"""A live cell close to a point: what a pixel that is 10^27 cells wide has to be zoomed in on."""

from heapq import nsmallest

from ..tree import regions
from ..tree.cells import Cell
from ..tree.geometry import TILE, Box, corner, side
from ..tree.node import Node

_CANDIDATES = 16  # Following every node that might hold the nearest could take as long as an edge is.


def nearby_cell(root: Node, x: int, y: int, sight: Box | None = None) -> Cell | None:
    """One that is in `sight` comes before any that is not."""
    cell = _close_cell(root, x, y)
    if cell and sight and not (sight.xmin <= cell[0] <= sight.xmax and sight.ymin <= cell[1] <= sight.ymax):
        return _close_cell(regions.crop(root, sight), x, y) or cell
    return cell


def _close_cell(root: Node, x: int, y: int) -> Cell | None:
    def distance(left: int, top: int, size: int) -> int:
        return max(left - x, x - left - size + 1, 0) ** 2 + max(top - y, y - top - size + 1, 0) ** 2

    nodes = [(0, corner(root.level), corner(root.level), root)]
    for level in reversed(range(root.level)):
        size = side(level)
        children = [
            (left + index % 3 * size, top + index // 3 * size, child)
            for _, left, top, node in nodes
            for index, child in enumerate(node.children)
            if child
        ]
        ranked = [(distance(left, top, size), left, top, child) for left, top, child in children]
        nodes = nsmallest(_CANDIDATES, ranked)
    cells = [
        (left + bit % TILE, top + bit // TILE)
        for _, left, top, tile in nodes
        for bit in range(TILE * TILE)
        if tile.hash[bit >> 3] >> (bit & 7) & 1
    ]
    return min(cells, key=lambda cell: distance(cell[0], cell[1], 1), default=None)
