"""Where a tree lies: sides, boxes, and the root that is centred on the origin's tile."""

from functools import cache
from typing import NamedTuple

from .extent import margins
from .node import EMPTY_HASH, Node, empty, join

TILE = 16
MAX_LEVEL = 640
"""Room for a state that spans ±10^300, padded for a jump of 10^300 steps.

A walk that recurses must use one Python frame for each level, so no comprehension around the call.
"""

_FOUR_EMPTY = 4 * EMPTY_HASH


class Box(NamedTuple):
    """A rectangle of cells. All four bounds are inside it."""

    xmin: int
    ymin: int
    xmax: int
    ymax: int

    @property
    def width(self) -> int:
        return self.xmax - self.xmin + 1

    @property
    def height(self) -> int:
        return self.ymax - self.ymin + 1


@cache
def side(level: int) -> int:
    return int(TILE * 3**level)


def corner(level: int) -> int:
    """The x and y of the top left cell of a root of this level."""
    return (TILE - side(level)) // 2


def level_covering(box: Box) -> int:
    """The lowest level at which a root covers the box."""
    reach = max(-box.xmin, -box.ymin, box.xmax - TILE + 1, box.ymax - TILE + 1)
    level = 1
    while -corner(level) < reach:
        level += 1
    return level


def pad(node: Node, level: int) -> Node:
    """The node at the centre of an otherwise empty one of at least this level."""
    while node.level < level:
        border = [empty(node.level)] * 4
        node = join([*border, node, *border])
    return node


def as_root(node: Node) -> Node:
    """The root of the state that a centred node holds: the same cells at the lowest level."""
    while node.level > 1 and (body := node.body).startswith(_FOUR_EMPTY) and body.endswith(_FOUR_EMPTY):
        node = node.children[4]
    return pad(node, 1)


def bounding_box(root: Node) -> Box | None:
    if not root:
        return None
    left, top, right, bottom = margins(root)
    first = corner(root.level)
    last = first + side(root.level) - 1
    return Box(first + left, first + top, last - right, last - bottom)
