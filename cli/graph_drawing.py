"""The lines and dots of `log --graph`, two characters to a column."""

from lifestore import GraphRow

from .drawing import has_unicode
from .output import paint

_ASCII = str.maketrans("●│┆─╯╰┴├┤", "*|:-''+++")
_COLOURS = ("blue", "magenta", "cyan", "red", "yellow", "green")


def _text(marks: dict[int, tuple[str, int]]) -> str:
    """`marks` has, by position, a character and the column whose colour it takes."""
    table = {} if has_unicode() else _ASCII
    placed = (marks.get(position) for position in range(max(marks) + 1))
    return "".join(
        paint(mark[0].translate(table), _COLOURS[mark[1] % len(_COLOURS)]) if mark else " " for mark in placed
    )


def lines_at(row: GraphRow) -> str:
    """A generation's dot, the lines that end in it or pass it, and the one that it joins."""
    marks, dot = dict[int, tuple[str, int]](), 2 * row.column
    ends = [column for column in row.up if column != row.column]
    for column in sorted(ends, key=lambda column: -abs(column - row.column)):
        corner = "┴" if 2 * column in marks else "╯" if column > row.column else "╰"
        marks |= dict.fromkeys(range(*sorted((dot, 2 * column))), ("─", column))
        marks[2 * column] = corner, column
    if row.joins is not None:
        marks |= dict.fromkeys(range(*sorted((dot, 2 * row.joins))), ("─", row.column))
    for column in row.through:
        marks[2 * column] = "│" if column != row.joins else "├" if column < row.column else "┤", column
    return _text(marks | {dot: ("●", row.column)})


def lines_below(row: GraphRow) -> str:
    """Where generations are folded away."""
    return _text({2 * column: ("│", column) for column in row.through} | {2 * row.column: ("┆", row.column)})
