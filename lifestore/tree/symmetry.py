"""Turning and mirroring a root about its own centre, the middle of the origin's tile."""

from functools import cache
from typing import NamedTuple

from .geometry import TILE, Box
from .node import Node, from_tiles, join


class Symmetry(NamedTuple):
    """One of the square's eight symmetries: first swap x and y, then mirror either."""

    transpose: bool = False
    mirror_x: bool = False
    mirror_y: bool = False

    def move(self, x: int, y: int, size: int) -> tuple[int, int]:
        """Where a cell goes when the square from 0 to size − 1 is laid back on itself."""
        if self.transpose:
            x, y = y, x
        return size - 1 - x if self.mirror_x else x, size - 1 - y if self.mirror_y else y

    def move_box(self, box: Box) -> Box:
        """Where `transform` takes a box."""
        (x0, y0), (x1, y1) = self.move(box.xmin, box.ymin, TILE), self.move(box.xmax, box.ymax, TILE)
        return Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))


@cache
def _sources(symmetry: Symmetry) -> list[int]:
    """Which child each place gets."""
    return sorted(range(9), key=lambda index: symmetry.move(index % 3, index // 3, 3)[::-1])


@cache
def _swaps(symmetry: Symmetry) -> list[tuple[int, int]]:
    """Masks and distances of the bit swaps that apply a symmetry within each of nine joined tiles.

    A cell's bit number is 16·y + x, so a transposition exchanges its x and y bits, and a mirror inverts them.
    """

    def swap(one: int, zero: int) -> tuple[int, int]:
        return sum(1 << cell for cell in range(9 * 256) if cell & (one | zero) == one), zero - one

    bits = (1, 2, 4, 8)
    return [
        *(swap(bit, bit * TILE) for bit in bits if symmetry.transpose),
        *(swap(0, bit) for bit in bits if symmetry.mirror_x),
        *(swap(0, bit * TILE) for bit in bits if symmetry.mirror_y),
    ]


def transform(root: Node, symmetry: Symmetry) -> Node:
    """The root turned or mirrored. A mirror takes x to 15 − x, which keeps every node whole."""
    sources, swaps = _sources(symmetry), _swaps(symmetry)
    done: dict[Node, Node] = {}

    def visit(node: Node) -> Node:
        if not node:
            return node
        if node not in done:
            if node.level == 1:
                body = node.body
                cells = int.from_bytes(b"".join([body[32 * i : 32 * i + 32] for i in sources]), "little")
                for mask, distance in swaps:
                    unequal = (cells ^ cells >> distance) & mask
                    cells ^= unequal | unequal << distance
                done[node] = from_tiles(cells.to_bytes(288, "little"))
            else:
                children, moved = node.children, []
                for index in sources:
                    moved.append(visit(children[index]))
                done[node] = join(moved)
        return done[node]

    return visit(root)
