"""Small pictures in the terminal."""

import shutil
import sys
from itertools import groupby

import lifestore
from lifestore.pictures import Sketch, sketch

from .output import paint

_LINES = 20
_MAX_COLUMNS = 100
_COLOURS = {".": "dim", "+": "green", "-": "red", "*": "yellow"}
_MEANINGS = {"+": "born", "-": "died", "*": "both", "o": "unchanged"}
_BRAILLE_DOTS = ((0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80))


def _columns() -> int:
    return max(20, min(shutil.get_terminal_size().columns, _MAX_COLUMNS)) - 2


def _has_unicode() -> bool:
    return (sys.stdout.encoding or "").lower().startswith("utf")


def _painted(mark: str, text: str) -> str:
    return paint(text, _COLOURS[mark]) if mark in _COLOURS else text


def _squares(drawn: Sketch, glyphs: dict[str, str]) -> list[str]:
    """Two characters for each square, which makes it about as wide as it is high."""
    return [
        "".join(_painted(mark, glyphs.get(mark, mark + " ") * len(list(run))) for mark, run in groupby(row))
        for row in drawn.rows
    ]


def _braille(drawn: Sketch) -> list[str]:
    lines = []
    for top in range(0, len(drawn.rows), 4):
        dots = [0] * -(-len(drawn.rows[0]) // 2)
        for row, bits in zip(drawn.rows[top : top + 4], _BRAILLE_DOTS, strict=False):
            for x, mark in enumerate(row):
                dots[x // 2] |= bits[x % 2] * (mark != ".")
        lines.append("".join(chr(0x2800 + cell) if cell else " " for cell in dots))
    return lines


def _print(lines: list[str], captions: list[str]) -> None:
    print()
    for line in lines:
        print(f"  {line}".rstrip())
    if captions:
        print("\n  " + "   ".join(captions))


def _scale_caption(drawn: Sketch, what: str) -> list[str]:
    if drawn.scale == 1:
        return []
    return [paint(f"each {what} is {lifestore.format_number(drawn.scale)} cells wide", "dim")]


def print_pattern(pattern: lifestore.Pattern, region: lifestore.Box | None) -> None:
    drawn = sketch(pattern, region=region, size=(_columns() // 2, _LINES))
    if not _has_unicode():
        _print(_squares(drawn, {}), _scale_caption(drawn, "mark"))
    elif drawn.scale == 1:
        _print(_squares(drawn, {"o": "██", ".": "· "}), [])
    else:
        drawn = sketch(pattern, region=region, size=(_columns() * 2, _LINES * 4))
        _print(_braille(drawn), _scale_caption(drawn, "dot"))


def print_diff(diff: lifestore.Diff, region: lifestore.Box | None) -> None:
    drawn = sketch(diff, region=region, size=(_columns() // 2, _LINES))
    legend = [
        f"{_painted(mark, mark)} {meaning}" for mark, meaning in _MEANINGS.items() if mark in str(drawn)
    ]
    _print(_squares(drawn, {}), legend + _scale_caption(drawn, "mark"))
