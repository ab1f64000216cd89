"""Set operations on two roots. Equal and empty subtrees are settled by their hashes alone."""

from collections.abc import Callable

from .geometry import as_root, pad
from .node import Node, empty, from_tiles, join


def _combine(first: Node, second: Node, operation: Callable[[int, int], int]) -> Node:
    keeps_first, keeps_second, keeps_both = operation(1, 0), operation(0, 1), operation(1, 1)
    done: dict[tuple[int, bytes, bytes], Node] = {}

    def visit(a: Node, b: Node) -> Node:
        if not b:
            return a if keeps_first else b
        if not a:
            return b if keeps_second else a
        if a == b:
            return a if keeps_both else empty(a.level)
        key = (a.level, a.hash, b.hash)
        if key not in done:
            if a.level == 1:
                cells = operation(int.from_bytes(a.body, "little"), int.from_bytes(b.body, "little"))
                done[key] = from_tiles(cells.to_bytes(288, "little"))
            else:
                children = []
                for pair in zip(a.children, b.children, strict=True):
                    children.append(visit(pair[0], pair[1]))
                done[key] = join(children)
        return done[key]

    level = max(first.level, second.level)
    return as_root(visit(pad(first, level), pad(second, level)))


def union(first: Node, second: Node) -> Node:
    return _combine(first, second, lambda a, b: a | b)


def intersection(first: Node, second: Node) -> Node:
    return _combine(first, second, lambda a, b: a & b)


def difference(first: Node, second: Node) -> Node:
    return _combine(first, second, lambda a, b: a & ~b)


def symmetric_difference(first: Node, second: Node) -> Node:
    return _combine(first, second, lambda a, b: a ^ b)
