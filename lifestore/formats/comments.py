"""Comments, made safe both ways: they carry no control codes, and never spill out of their lines."""

import re

from ..errors import LimitError
from ..model.comments import tags_of
from .document import MAX_COMMENT_LINES, MAX_COMMENTS

_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MAX_LINE = 2000  # Golly reads the tail of a very long line as a new line, and so as cells.


def harmless(text: str) -> str:
    return _UNSAFE.sub("\ufffd", text)


def check_comments(size: int, lines: int) -> None:
    if size > MAX_COMMENTS or lines > MAX_COMMENT_LINES:
        limit = f"{MAX_COMMENTS >> 20} MiB" if size > MAX_COMMENTS else f"{MAX_COMMENT_LINES:,} lines"
        raise LimitError(f"its comments and # lines are past the limit of {limit}", "shorten them")


def comment_lines(comments: str) -> list[str]:
    lines = [harmless(line).rstrip() for line in comments.splitlines()]
    return [
        line[start : start + _MAX_LINE] for line in lines for start in range(0, len(line) or 1, _MAX_LINE)
    ]


def tagged(comments: str, tag: str) -> list[str]:
    """Where the tag is `#C`, lines that were read as `#N` or `#O` are written so again."""
    own = tags_of(comments) if tag == "#C" else {}
    return [
        f"{own.get(number, tag)} {piece}".rstrip()
        for number, line in enumerate(comments.splitlines())
        for piece in comment_lines(line) or [""]
    ]
