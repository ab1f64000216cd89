"""Golly's macrocell format: a quadtree, converted tree to tree and never through its cells."""

import re

from ..tree.convert import from_quadtree, to_quadtree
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
        quadtree, unused = nodes.finish()
    if unused:
        source.doubt(f"{unused:,} of its nodes lie outside the last one, so it may be cut short")
    return source.document(from_quadtree(quadtree))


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
    rows = [f"{row:08b}"[::-1].rstrip("0").replace("0", ".").replace("1", "*") + "$" for row in range(256)]
    for entry in to_quadtree(document.root) if document.root else ():
        if isinstance(entry, int):
            lines.append("".join([rows[row] for row in entry.to_bytes(8, "little").rstrip(b"\0")]) or "$")
        else:
            level, northwest, northeast, southwest, southeast = entry
            lines.append(f"{level} {northwest} {northeast} {southwest} {southeast}")
    return "\n".join([*lines, ""]).encode(), []
