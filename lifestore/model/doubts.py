"""Doubts about a pattern: Python warnings, or a list for a caller that shows them itself."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ..errors import PatternWarning

_collected: ContextVar[list[str] | None] = ContextVar("lifestore.doubts", default=None)


def warn(doubt: str, depth: int) -> None:
    """`depth` is the `stacklevel` that the caller would give to `warnings.warn`."""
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
