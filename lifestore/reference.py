"""9-ary HashLife in its purest form. Read this first; the engine is the same idea made fast.

A square of level n has side 3ⁿ and an integer id. At level 0 the ids are the cells: 0 is dead and 1 is
live. Any other square is nine squares of the level below, and equal squares have equal ids.
"""

from collections.abc import Callable, Iterable
from functools import cache

Square = int
Grid = list[list[Square]]
Cell = tuple[int, int]


def life(cells: tuple[int, ...]) -> int:
    """The next state of the middle one of nine cells."""
    return int(sum(cells) == 3 or (sum(cells) == 4 and cells[4] == 1))


class Universe:
    def __init__(self, rule: Callable[[tuple[int, ...]], int] = life) -> None:
        self.rule = rule
        self.children: list[tuple[Square, ...]] = [(), ()]
        self.levels = [0, 0]
        for memoized in ("join", "empty", "evolve", "population"):
            setattr(self, memoized, cache(getattr(self, memoized)))

    def join(self, *children: Square) -> Square:
        """The square of these nine, row by row. Memoizing this is what interns the squares."""
        self.children.append(children)
        self.levels.append(self.levels[children[0]] + 1)
        return len(self.children) - 1

    def empty(self, level: int) -> Square:
        return self.join(*[self.empty(level - 1)] * 9) if level else 0

    def population(self, square: Square) -> int:
        return sum(map(self.population, self.children[square])) if self.levels[square] else square

    def windows(self, grid: Grid) -> Grid:
        """Every 3×3 window of a grid as a square, in a grid that is two smaller."""
        inner = range(len(grid) - 2)
        return [
            [self.join(*(s for row in grid[y : y + 3] for s in row[x : x + 3])) for x in inner] for y in inner
        ]

    def evolve(self, square: Square, steps: int) -> Square:
        """The centre child after some steps, at most as many as that child's side."""
        children, level = self.children[square], self.levels[square]
        if steps == 0:
            return children[4]
        if level == 1:
            return self.rule(children)
        grid = [
            [self.children[children[y // 3 * 3 + x // 3]][y % 3 * 3 + x % 3] for x in range(9)]
            for y in range(9)
        ]
        for _ in range(3):  # 9×9 → 7×7 → 5×5 → 3×3
            now = min(steps, 3 ** (level - 2))
            grid = [[self.evolve(window, now) for window in row] for row in self.windows(grid)]
            steps -= now
        return self.windows(grid)[0][0]

    def grow(self, root: Square, steps: int) -> Square:
        """The root one level up and some steps later: at most its side, so that nothing gets out."""
        grid = [[self.empty(self.levels[root])] * 5 for _ in range(5)]
        grid[2][2] = root
        return self.join(*(self.evolve(window, steps) for row in self.windows(grid) for window in row))

    def advance(self, root: Square, steps: int) -> Square:
        while steps:
            now = min(steps, 3 ** self.levels[root])
            root, steps = self.grow(root, now), steps - now
        return root

    def from_cells(self, cells: Iterable[Cell], level: int | None = None) -> Square:
        """The square of these cells, with (0, 0) at its centre."""
        cells = list(cells)
        if level is None:
            level = next(n for n in range(1, 1000) if all(2 * max(abs(x), abs(y)) < 3**n for x, y in cells))
        if not cells or level == 0:
            return 1 if cells else self.empty(level)
        side = 3 ** (level - 1)
        moved = ([(x - dx, y - dy) for x, y in cells] for dy in (-side, 0, side) for dx in (-side, 0, side))
        parts = ([(x, y) for x, y in part if 2 * max(abs(x), abs(y)) < side] for part in moved)
        return self.join(*(self.from_cells(part, level - 1) for part in parts))

    def cells(self, square: Square, x: int = 0, y: int = 0) -> set[Cell]:
        if self.levels[square] == 0 or not self.population(square):
            return {(x, y)} if square == 1 else set()
        side = 3 ** (self.levels[square] - 1)
        places = [(x + dx, y + dy) for dy in (-side, 0, side) for dx in (-side, 0, side)]
        return set().union(*(self.cells(c, *at) for c, at in zip(self.children[square], places, strict=True)))
