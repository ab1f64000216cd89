"""Generations and diffs as HTML, for notebooks."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterable
from html import escape

from ..diff import Diff
from ..errors import LifestoreError
from ..model import Generation
from ..model.quantities import format_number
from ..pattern import Pattern
from ..tree.geometry import Box
from .picture import thumbnail

_MESSAGE_LINES, _MESSAGE_LENGTH = 12, 2000
_LEFT = 'style="text-align:left;padding-right:0.5em"'


def _box(box: Box | None) -> str:
    if box is None:
        return "empty"
    width, height, x, y = map(format_number, (box.width, box.height, box.xmin, box.ymin))
    return f"{width} × {height}, from ({x}, {y})"


def _card(png: bytes | None, rows: Iterable[tuple[str, str]], text: str = "") -> str:
    image = f'<img alt="the cells" src="data:image/png;base64,{b64encode(png).decode()}">' if png else ""
    cells = (f"<tr><th {_LEFT}>{name}</th><td {_LEFT}>{escape(value)}</td></tr>" for name, value in rows)
    below = f'<pre style="white-space:pre-wrap;overflow-wrap:anywhere">{escape(text)}</pre>' if text else ""
    return (
        '<div style="display:flex;flex-wrap:wrap;gap:1em;align-items:flex-start">'
        f'{image}<table style="margin:0">{"".join(cells)}</table></div>{below}'
    )


def _picture_of(generation: Generation) -> bytes | None:
    """None once its store is closed."""
    try:
        origin = getattr(generation, "_origin", None)
        if not origin or not generation.population:
            return None
        return thumbnail(Pattern._of(origin[1].root, generation.rule, generation.generation))
    except LifestoreError:
        return None


def generation_html(generation: Generation) -> str:
    rows = [
        ("id", f"{generation.id[:12]} ({generation.kind})"),
        ("rule", str(generation.rule)[:80]),
        ("generation", format_number(generation.generation)),
        ("population", format_number(generation.population)),
        ("box", _box(generation.bbox)),
    ]
    if (settled_at := getattr(generation, "settled_at", None)) is not None:
        rows.append(("settled at", format_number(settled_at)))
    elif getattr(generation, "never_settles", False):
        rows.append(("settles", "never"))
    message = generation.message.strip()
    shown = "\n".join(message[:_MESSAGE_LENGTH].split("\n")[:_MESSAGE_LINES])
    return _card(_picture_of(generation), rows, shown + "…" * (shown != message))


def diff_html(diff: Diff) -> str:
    rows = [
        ("born", f"{format_number(diff.born)}, in green"),
        ("died", f"{format_number(diff.died)}, in red"),
    ]
    if max(diff.before.rule.states, diff.after.rule.states) > 2:
        rows.append(("changed", f"{format_number(diff.changed)}, in blue"))
    if diff.translation:
        rows.append(("moved by", "({}, {})".format(*map(format_number, diff.translation))))
    rows.append(("within", _box(diff.bbox)) if diff.bbox else ("cells", "the same"))
    try:
        return _card(thumbnail(diff) if diff.bbox else None, rows)
    except LifestoreError:  # Its store is closed.
        return _card(None, rows)
