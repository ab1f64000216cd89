"""Streams: cells that repeat along a line, like a gun's gliders, and can be drawn in a forest of any radix.

Drawing one takes a few nodes for each level and phase, however long it is. Positions are counted from the
top left of the node that the stream was found in.
"""

from bisect import bisect_left
from typing import NamedTuple

from .forest import Forest
from .layers import Key, build


class Stream(NamedTuple):
    is_vertical: bool
    """Whether `along` is y and `across` is x, and not the reverse."""
    period: int
    drift: int
    """How far across the cells move in a period along."""
    cells: dict[int, set[int]]
    """The cells of the period that starts at 0: for each place along, the places across."""
    start: int
    end: int
    """The stream has the cells from `start` along, up to but without `end`."""

    def draw(self, forest: Forest, level: int, x: int, y: int, max_nodes: int) -> int:
        """The id of the stream's square of this level, with its top left at (x, y)."""
        is_vertical, period, drift, cells, start, end = self
        radix, sides = forest.radix, [forest.side(n) for n in range(level + 1)]
        places = [(n % radix, n // radix)[:: -1 if is_vertical else 1] for n in range(radix * radix)]
        # All copies of a cell lie on one track, a line on which this number is the same.
        tracks = sorted(across * period - along * drift for along in cells for across in cells[along])
        behind, ahead = max(drift, 0), period + max(-drift, 0)

        def key_of(along: int, across: int, start: int, end: int, side: int) -> Key | int:
            """The square moved back to the first period, with the stream's ends counted from its edge."""
            track = across * period - along * drift
            first = bisect_left(tracks, track - behind * side)
            if first == len(tracks) or tracks[first] > track + ahead * side or end <= 0 or start >= side:
                return 0
            periods, along = divmod(along, period)
            return along, across - periods * drift, max(start, 0), min(end, side)

        def children_of(key: Key, level: int) -> list[Key | int]:
            (along, across, start, end), side = key, sides[level - 1]
            steps = 0, side, 2 * side
            return [
                key_of(along + steps[i], across + steps[j], start - steps[i], end - steps[i], side)
                for i, j in places
            ]

        def tiles_of(key: Key) -> list[bytes]:
            (along, across, start, end), tiles = key, [0] * radix**2
            for i in range(start, end):
                periods, phase = divmod(along + i, period)
                for place in cells.get(phase, ()):
                    if 0 <= (j := place + periods * drift - across) < sides[1]:
                        x, y = (j, i) if is_vertical else (i, j)
                        tiles[y // 16 * radix + x // 16] |= 1 << y % 16 * 16 + x % 16
            return [tile.to_bytes(32, "little") for tile in tiles]

        along, across = (y, x) if is_vertical else (x, y)
        top = key_of(along, across, start - along, end - along, sides[level])
        return build(forest, level, top, children_of, tiles_of, max_nodes)
