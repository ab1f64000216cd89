"""Exact numbers, sizes and durations, as people type and read them."""

import re

from ..errors import InputError, excerpt
from ..tree.limits import LIMIT, check_limit, past_limit

_DIGITS = r"(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+(?:_[0-9]+)*)"
_DECIMAL = r"([0-9]{1,20}(?:\.[0-9]{1,20})?)"
_MOST_DIGITS = 24
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


def parse_number(text: str) -> int:
    """An exact integer from `1000000`, `1,000,000`, `1_000_000`, `1e6`, `2.5e9`, `10^6` or `-2^40`."""
    if len(text) > 1000:
        raise past_limit(excerpt(text))
    match = re.fullmatch(
        rf"([-+]?)({_DIGITS})(?:(?:\^|\*\*)([0-9]+)|(?:\.([0-9]+))?[eE]\+?([0-9]+))?", text.strip()
    )
    if not match:
        raise InputError(
            f"{excerpt(text)} is not a whole number", "write it like 1000000, 1,000,000, 1e6, 10^6 or 2^40"
        )
    sign, digits, power, fraction, exponent = match.groups("")
    value = int(digits.replace(",", "") + fraction)
    if power:
        if (value.bit_length() - 1) * int(power) > LIMIT.bit_length():
            raise past_limit(excerpt(text))
        value **= int(power)
    elif exponent and value:
        if int(exponent) - len(fraction) > 300:
            raise past_limit(excerpt(text))
        value, remainder = divmod(value * 10 ** int(exponent), 10 ** len(fraction))
        if remainder:
            raise InputError(f"{excerpt(text)} is not a whole number", "numbers are exact integers")
    return check_limit(-value if sign == "-" else value, excerpt(text))


def format_number(number: int) -> str:
    """For a status line: all the digits up to 24 of them, then `10^300`, `2.5e40` or `about 1.302e57`."""
    digits, sign = str(abs(number)), "-" * (number < 0)
    if len(digits) <= _MOST_DIGITS:
        return f"{number:,}"
    leading, power = digits.rstrip("0"), len(digits) - 1
    if leading == "1":
        return f"{sign}10^{power}"
    return "about " * (len(leading) > 4) + f"{sign}{leading[0]}.{leading[1:4]}".rstrip(".") + f"e{power}"


def at_suffix(number: int) -> str:
    """`@` and a generation, for a command in a hint. `N` stands for a number that is too long to type."""
    text = format_number(number).replace(",", "")
    return "@N" if text.startswith("about") else f"@{text}"


def parse_size(text: str) -> int:
    """Bytes from `0`, `200M`, `1.5G` or `64KiB`. The units are powers of 1024."""
    match = re.fullmatch(rf"{_DECIMAL} ?(?:([kmgt])(?:i?b)?|b)?", text.strip().lower())
    if not match:
        raise InputError(f"{excerpt(text)} is not a size", "write it like 500M or 4G")
    return int(float(match[1]) * 1024 ** " kmgt".index(match[2] or " "))


def parse_duration(text: str) -> float:
    """Seconds from `now` (zero), `90`, `90s`, `15m`, `12h`, `30d` or `2w`."""
    if text.strip().lower() == "now":
        return 0.0
    match = re.fullmatch(rf"{_DECIMAL} ?([smhdw]?)", text.strip().lower())
    if not match:
        raise InputError(f"{excerpt(text)} is not a length of time", "write it like 90s, 15m, 12h or 30d")
    return float(match[1]) * _SECONDS[match[2] or "s"]
