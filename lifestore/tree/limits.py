"""How large a coordinate or a generation number may be."""

from ..errors import InputError, LimitError

LIMIT = 10**300
"""The largest generation number, and the largest coordinate in either direction."""


def past_limit(what: str) -> LimitError:
    return LimitError(f"{what} is past the limit of 10^300", "generations and coordinates go up to 10^300")


def check_limit(value: int, what: str) -> int:
    if not isinstance(value, int) or isinstance(value, bool):
        raise InputError(f"{what} must be an integer, not a {type(value).__name__}", "write 10**6, not 1e6")
    if abs(value) > LIMIT:
        raise past_limit(what)
    return value
