"""Checks on what callers pass in."""

from ..errors import InputError
from ..pattern import Pattern


def check_pattern(pattern: Pattern) -> Pattern:
    if not isinstance(pattern, Pattern):
        raise InputError(
            f"expected a Pattern, not a {type(pattern).__name__}",
            "get one from store.pattern(revision) or Pattern.read(name)",
        )
    return pattern
