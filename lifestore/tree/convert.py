"""Tree-to-tree conversions: moving a state, and to and from a macrocell file's quadtree."""

from collections.abc import Sequence
from typing import Any

from ..errors import LimitError
from .forests.forest import Forest
from .forests.roots import Root
from .limits import LIMIT
from .node import EMPTY_HASH, Node, empty

Entry = int | tuple[int, int, int, int, int]
"""An 8×8 leaf as 64 bits, row by row, or a level and four children by their places in the list from 1."""

_TILE_LEVEL = 4  # A macrocell node of level k has side 2^k.


def _converted(root: Root, radix: int, dx: int = 0, dy: int = 0, max_nodes: int | None = None) -> Root:
    """The limit goes by the size of the source, so that a tiny one that would be enormous fails quickly."""
    size = root.forest.size
    limit = max_nodes or max(min(400_000 + 200 * size, 4_000_000), 20 * size)
    return root.copied_to(Forest(radix), dx, dy, limit)


def shift(root: Node, dx: int, dy: int, max_nodes: int | None = None) -> Node:
    if not root or dx == dy == 0:
        return root
    return _converted(Root.load(Forest(3), root), 3, dx, dy, max_nodes).to_node()


def _tile(quarters: list[bytes]) -> bytes:
    tile = bytearray(32)
    tile[0::2] = quarters[0] + quarters[2]
    tile[1::2] = quarters[1] + quarters[3]
    return bytes(tile)


def _centred_in_leaf(square: bytes) -> list[bytes]:
    """The four tiles of a 32×32 leaf that has this 8×8 or 16×16 square at its centre."""
    width = 1 if len(square) == 8 else 2
    margin = 16 - 4 * width
    rows = [
        int.from_bytes(square[at : at + width], "little") << margin for at in range(0, len(square), width)
    ]
    rows = [0] * margin + rows + [0] * margin
    return [
        b"".join((row >> x & 0xFFFF).to_bytes(2, "little") for row in rows[y : y + 16])
        for y in (0, 16)
        for x in (0, 16)
    ]


def from_quadtree(entries: Sequence[Entry]) -> Node:
    forest = Forest(2)
    built: list[Any] = [0]
    level = 0
    for entry in entries:
        if isinstance(entry, int):
            level = 3
            built.append(entry.to_bytes(8, "little"))
            continue
        level, *places = entry
        if level == _TILE_LEVEL:
            built.append(_tile([built[place] or bytes(8) for place in places]))
        elif level == _TILE_LEVEL + 1:
            built.append(forest.join(1, [built[place] or EMPTY_HASH for place in places]))
        else:
            built.append(forest.join(level - _TILE_LEVEL, [built[place] for place in places]))
    if not entries:
        return empty(1)
    if level <= _TILE_LEVEL:
        root = Root(forest, forest.join(1, _centred_in_leaf(built[-1])), 1)
    else:
        root = Root(forest, built[-1], level - _TILE_LEVEL).trimmed()
    if forest.side(root.level) > 8 * LIMIT:
        raise LimitError("the pattern has cells past the limit of 10^300", "coordinates go up to 10^300")
    return _converted(root, 3).to_node()


def to_quadtree(root: Node) -> list[Entry]:
    forest, top, top_level = _converted(Root.load(Forest(3), root), 2)
    places: dict[Entry, int] = {}
    written: dict[tuple[int, int | bytes], int] = {}

    def place(entry: Entry) -> int:
        return places.setdefault(entry, len(places) + 1) if entry else 0

    def write(node: Any, level: int) -> int:
        if not node or node == EMPTY_HASH:
            return 0
        if (level, node) not in written:
            if level == 0:
                halves = (node[0:16:2], node[1:16:2], node[16::2], node[17::2])
                nw, ne, sw, se = (place(int.from_bytes(half, "little")) for half in halves)
            else:
                nw, ne, sw, se = (written.get((level - 1, part), 0) for part in forest.parts(node, level))
            written[level, node] = place((level + _TILE_LEVEL, nw, ne, sw, se))
        return written[level, node]

    # Level by level, since a quadtree can be deeper than Python's stack.
    layers: list[dict[Any, None]] = [{top: None}]
    for level in range(top_level, 0, -1):
        layers.append({part: None for node in layers[-1] if node for part in forest.parts(node, level)})
    for level, layer in enumerate(reversed(layers)):
        for node in layer:
            write(node, level)
    return list(places)
