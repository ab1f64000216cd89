"""Drawing the rows of a picture, which plaintext and Life 1.05 files both hold."""

import re

from ..errors import FormatError
from ..quantities import excerpt
from .canvas import Canvas
from .source import Source

LIVE = b"O*oX"
_HINT = "a row of a picture has . for a dead cell and O or * for a live one"


def without_margins(rows: bytes) -> bytes:
    """The rows without their common indentation, or the blanks at their ends."""
    if b" " not in rows and b"\t" not in rows:
        return rows
    rows = re.sub(rb"(?m)(?<![ \t])[ \t]++$", b"", rows)
    margin = min((match[1] for match in re.finditer(rb"(?m)^([ \t]*+)[^\n]", rows)), key=len, default=b"")
    return (b"\n" + rows).replace(b"\n" + margin, b"\n")[1:]


def draw_rows(source: Source, canvas: Canvas, start: int, rows: bytes, alphabet: bytes) -> None:
    """Draws rows that were taken, line for line, from the source at `start`."""
    with source.naming_line(lambda: start, lambda: rows.count(b"\n", 0, canvas.offset)):
        stop = canvas.draw(rows, 0, alphabet)
        if stop < len(rows) or canvas.digits:
            line = rows[rows.rfind(b"\n", 0, stop) + 1 :][:100].partition(b"\n")[0]
            raise FormatError(f"{excerpt(line.decode(errors='replace'), 40)} is not a row of cells", _HINT)
