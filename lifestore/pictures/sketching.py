"""A picture made of characters, for terminals and tests."""

from dataclasses import dataclass

from ..diff import Diff
from ..pattern import Pattern, Region
from ..tree.geometry import Box
from .framing import Framing, fitting_scale, tight
from .paint import SHADES
from .raster import rasterize

_MARKS = b"." + b"".join(bytes([mark]) * SHADES for mark in b"o+-*")[1:]


@dataclass(frozen=True)
class Sketch:
    """Rows of marks, each for a square of `scale` cells a side, that together cover `region`.

    `.` is empty and `o` alive. In a diff `+` is born, `-` died, and `*` some of each.
    """

    rows: tuple[str, ...]
    region: Box
    scale: int

    def __str__(self) -> str:
        return "\n".join(self.rows)


def sketch(
    subject: Pattern | Diff, *, region: Region | None = None, size: tuple[int, int] = (80, 40)
) -> Sketch:
    """All of a pattern or a diff, or a region of it, in at most so many columns and rows."""
    box = Framing(region, size, None, None).content(subject)
    frame = tight(box, fitting_scale(box, *size))
    marks = rasterize(subject, frame).translate(_MARKS).decode()
    rows = tuple(marks[start : start + frame.columns] for start in range(0, len(marks), frame.columns))
    return Sketch(rows, frame.region, frame.scale)
