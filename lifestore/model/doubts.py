"""Doubts about a pattern: Python warnings, or a list for a caller that shows them itself."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ..errors import PatternWarning

_collected: ContextVar[list[str] | None] = ContextVar("lifestore.doubts", default=None)


def warn(doubt: str, depth: int) -> None:
    """`depth` counts the calls from the user's code to the caller of this."""
    if (doubts := _collected.get()) is None:
        warnings.warn(doubt, PatternWarning, stacklevel=depth + 1)
    else:
        doubts.append(doubt)


@contextmanager
def collected_doubts() -> Iterator[list[str]]:
    """Those of this thread alone, which `warnings.catch_warnings` cannot give."""
    doubts: list[str] = []
    token = _collected.set(doubts)
    try:
        yield doubts
    finally:
        _collected.reset(token)
