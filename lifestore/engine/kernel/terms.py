"""A Larger than Life neighbourhood as a few terms of a table of running sums. counting.h has the table."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

Run = tuple[int, int, int, int]
"""A row's dy, its first and last dx, and their weight."""
Term = tuple[int, int, int]
"""dx, dy, and a factor."""

_COST_OF_SUMMING_ACROSS = 30  # In terms: along a row, sums cannot be taken a vector at a time.


def _corners(runs: Iterable[Run]) -> list[Term]:
    factors: Counter[tuple[int, int]] = Counter()
    for dy, first, last, weight in runs:
        for dx, signed in ((last, weight), (first - 1, -weight)):
            factors[dy, dx] += signed
            factors[dy - 1, dx] -= signed
    return [(dx, dy, factor) for (dy, dx), factor in sorted(factors.items()) if factor]


def terms_of(runs: Iterable[Run]) -> tuple[list[Term], bool]:
    """The cheaper of two ways, and whether its table is summed across as well as down."""
    corners, of_columns = _corners(runs), list[Term]()
    factor = 0
    for (dx, dy, change), (next_dx, next_dy, _) in pairwise(corners):
        factor -= change
        if factor and dy == next_dy:
            of_columns += [(column, dy, factor) for column in range(dx + 1, next_dx + 1)]
        if len(of_columns) > len(corners) + _COST_OF_SUMMING_ACROSS:
            return corners, True
    return of_columns, False
