"""A rule's table, turned into the cheapest form that the kernel can run."""

from functools import lru_cache
from typing import NamedTuple

from ...rules import LIFE

_CENTRE = 16


class Program(NamedTuple):
    is_life: bool
    by_count: tuple[tuple[int, ...], ...]
    """If only counts matter: the next state by the centre cell, then by the live cells of all nine."""
    choices: tuple[tuple[int, int, int], ...]
    """Otherwise a decision diagram, as in kernel.h."""

    @property
    def slowdown(self) -> int:
        """Roughly how many times longer the kernel takes than for Life."""
        return 1 if self.is_life else 2 + len(self.choices) // 4


def _by_count(table: int) -> tuple[tuple[int, ...], ...]:
    states: dict[tuple[bool, int], int] = {}
    for cells in range(512):
        state = table >> cells & 1
        if states.setdefault((bool(cells & _CENTRE), cells.bit_count()), state) != state:
            return ()
    return tuple(tuple(states.get((centre, count), 0) for count in range(10)) for centre in (False, True))


def _diagram(table: int) -> tuple[tuple[int, int, int], ...]:
    choices: dict[tuple[int, int, int], int] = {}

    def value(part: int, cell: int) -> int:
        if cell == 9:
            return part
        half = 256 >> cell
        clear, live = value(part & (1 << half) - 1, cell + 1), value(part >> half, cell + 1)
        return clear if clear == live else choices.setdefault((cell, clear, live), len(choices) + 2)

    value(table, 0)
    return tuple(choices)


@lru_cache(maxsize=32)
def compile_rule(table: int) -> Program:
    if table == LIFE.table:
        return Program(True, (), ())
    by_count = _by_count(table)
    return Program(False, by_count, () if by_count else _diagram(table))
