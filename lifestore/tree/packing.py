"""A tree as a plain value that owes nothing to a store: for pickles and copies."""

from .node import Computed, Node, pack_record

Packed = tuple[int, bytes, dict[bytes, bytes]]
"""The root's level and hash, and the record of each distinct node, as a store has them."""


def packed(root: Node) -> Packed:
    records: dict[bytes, bytes] = {}
    nodes = {root} if root else set()
    while nodes:  # A level at a time, as a tree can be deeper than the stack.
        records.update(sorted(pack_record(node.level, node.body, node.population) for node in nodes))
        nodes = {child for node in nodes if node.level > 1 for child in node.children if child}
    return root.level, root.hash, records


def unpacked(level: int, digest: bytes, records: dict[bytes, bytes]) -> Node:
    return Node(level, digest, Computed(records))
