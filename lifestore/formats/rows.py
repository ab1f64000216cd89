"""Drawing the rows of a picture, which plaintext and Life 1.05 files both hold."""

from ..errors import FormatError, excerpt
from .canvas import Canvas
from .source import Source

LIVE = b"O*oX"
_HINT = "a row of a picture has . for a dead cell and O or * for a live one"


def draw_rows(source: Source, canvas: Canvas, start: int, rows: bytes, alphabet: bytes) -> None:
    """Draws rows that were taken, line for line, from the source at `start`."""
    with source.naming_line(lambda: start, lambda: rows.count(b"\n", 0, canvas.offset)):
        stop = canvas.draw(rows, 0, alphabet)
        if stop < len(rows) or canvas.digits:
            row = rows.rfind(b"\n", 0, stop) + 1
            line = rows[row : row + 100].partition(b"\n")[0]
            raise FormatError(f"{excerpt(line.decode(errors='replace'), 40)} is not a row of cells", _HINT)
