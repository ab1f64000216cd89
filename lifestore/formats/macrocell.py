"""Golly's macrocell format: a quadtree, converted tree to tree and never through its cells."""

import re

from ..tree.convert import from_quadtree, from_state_tree, to_quadtree, to_state_tree
from ..tree.node import Node
from ..tree.planes import painted
from .comments import tagged
from .document import Document
from .quadtree import NodeReader
from .source import Source


def read(source: Source, start: int) -> Document:
    """Reads from `start`, which is the `[M2]` line."""
    for offset, line in source.lines(0, start):
        _read_remark(source, offset, line)
    nodes, offset = NodeReader(), source.line_end(start)
    if re.search(r"#R|[$*]", source.take_line(start)):
        raise source.error(start, "the file's line breaks were lost", "copy it again, as plain text")
    while True:
        with source.naming_line(lambda: nodes.offset):
            offset = nodes.read(source.text, offset)
        if offset == len(source.text):
            break
        if not source.text.startswith(b"#", offset):
            hint = "each line is a # comment, a leaf of . * $, or five numbers"
            raise source.error(offset, f"unexpected {source.quote(offset)}", hint)
        _read_remark(source, offset, source.take_line(offset))
        offset = source.line_end(offset)
    for state, leaf in sorted(nodes.states.items()):
        source.meet_state(leaf, state)
    with source.naming_line(lambda: nodes.offset):
        unused = nodes.count_unused()
    tree = nodes.finish(None, has_states := source.rule.states > 2 and bool(nodes.states))
    if unused:
        source.doubt(f"{unused:,} of its nodes lie outside the last one, so it may be cut short")
    return source.document(from_state_tree(tree) if has_states else painted(from_quadtree(tree), 1))


def _read_remark(source: Source, offset: int, line: str) -> None:
    if line.startswith("#FRAME"):
        raise source.error(
            offset, "it is a timeline of many patterns", "delete the timeline in Golly, and save"
        )
    if generation := re.match(r"#G(?:\s+|(?=[-0-9]))(.*)", line):
        source.set_generation(offset, generation[1])
    else:
        source.add_rule_or_comment(offset, line)


def write(document: Document) -> tuple[bytes, list[str]]:
    lines = ["[M2] (lifestore)", f"#R {document.rule_name}"]
    if document.generation:
        lines.append(f"#G {document.generation}")
    lines += tagged(document.comments, "#C")
    head = "\n".join([*lines, ""]).encode()
    # Golly's algorithms for more states read only 2×2 leaves, even if the rule has two.
    if document.rule.states > 2 or document.rule.family == "rule table":
        from .state_nodes import node_lines

        return head + node_lines(*to_state_tree(document.planes)), []
    return head + _two_state_lines(document.root), []


def _two_state_lines(root: Node) -> bytes:
    lines = []
    rows = [f"{row:08b}"[::-1].rstrip("0").replace("0", ".").replace("1", "*") + "$" for row in range(256)]
    for entry in to_quadtree(root) if root else ():
        if isinstance(entry, int):
            lines.append("".join([rows[row] for row in entry.to_bytes(8, "little").rstrip(b"\0")]) or "$")
        else:
            level, northwest, northeast, southwest, southeast = entry
            lines.append(f"{level} {northwest} {northeast} {southwest} {southeast}")
    return "\n".join([*lines, ""]).encode()
