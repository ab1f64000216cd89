"""Whether a rule is the same when the plane is turned or mirrored."""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import product

from .larger_than_life import LargerThanLife
from .life_like import LifeLike, Marked
from .lookups import Transitions, Tree
from .rule import Rule
from .rule_table import RuleTable

_TRIALS = 5000

Nine = Sequence[int]
"""The states of a neighbourhood, row by row."""


@lru_cache(maxsize=64)
def is_symmetric(rule: Rule, symmetry: tuple[bool, bool, bool]) -> bool:
    """Under a swap of x and y, and then a mirroring of x and of y. The grid does not count.

    A rule table of many states is tried on a fixed sample of neighbourhoods, drawn from its transitions.
    """
    transpose, mirror_x, mirror_y = symmetry

    def image(x: int, y: int) -> tuple[int, int]:
        x, y = (y, x) if transpose else (x, y)
        return -x if mirror_x else x, -y if mirror_y else y

    family = rule._family
    if not any(symmetry):
        return True
    if isinstance(family, LargerThanLife):
        weights = {(x, y): weight for y, first, last, weight in family.runs for x in range(first, last + 1)}
        return all(weights.get(image(*cell), 0) == weight for cell, weight in weights.items())
    places = [3 * y + x + 4 for x, y in (image(cell % 3 - 1, cell // 3 - 1) for cell in range(9))]
    if isinstance(family, LifeLike):
        images = [0]
        for place in places:
            images += [cells | 1 << place for cells in images]
        if isinstance(family, Marked) and images[family.neighbours] != family.neighbours:
            return False
        return all(family.table >> cells & 1 == family.table >> images[cells] & 1 for cells in range(512))
    outcome, cases = _outcomes(rule)
    return all(outcome([nine[place] for place in places]) == state for nine, state in cases)


@lru_cache(maxsize=1)
def _outcomes(rule: Rule) -> tuple[Callable[[Nine], int], list[tuple[Nine, int]]]:
    """A rule table as a function, and the neighbourhoods to try with what it makes of them."""
    assert isinstance(rule._family, RuleTable)
    lookup, rng = rule._family.lookup, random.Random(0)
    outcome, samples = (
        _of_tree(lookup, rule.states, rng)
        if isinstance(lookup, Tree)
        else _of_table(lookup, rule.states, rng)
    )
    cases = product(range(rule.states), repeat=9) if rule.states == 2 else samples
    return outcome, [(nine, outcome(nine)) for nine in cases]


def _of_tree(tree: Tree, states: int, rng: random.Random) -> tuple[Callable[[Nine], int], Iterator[Nine]]:
    def outcome(nine: Nine) -> int:
        at = tree.root
        for cell in tree.order:
            at = tree.nodes[at + nine[cell]]
        return at

    def samples() -> Iterator[Nine]:
        # Each different child is as likely, or nearly every path would end in the default.
        branches: dict[int, list[list[int]]] = {}
        for _ in range(_TRIALS):
            at, nine = tree.root, [rng.randrange(states)] * 9
            for cell in tree.order:
                if at not in branches:
                    by_child: dict[int, list[int]] = {}
                    for state in range(states):
                        by_child.setdefault(tree.nodes[at + state], []).append(state)
                    branches[at] = list(by_child.values())
                nine[cell] = rng.choice(rng.choice(branches[at]))
                at = tree.nodes[at + nine[cell]]
            yield nine

    return outcome, samples()


def _of_table(
    table: Transitions, states: int, rng: random.Random
) -> tuple[Callable[[Nine], int], Iterator[Nine]]:
    size = 8 * table.words
    rows = [table.masks[row * size : (row + 1) * size] for row in range(9 * states)]
    masks = [int.from_bytes(row, "little") for row in rows]

    def outcome(nine: Nine) -> int:
        matches = -1
        for cell, state in enumerate(nine):
            matches &= masks[cell * states + state]
        return table.outputs[(matches & -matches).bit_length() - 1] if matches else nine[4]

    def samples() -> Iterator[Nine]:
        count = max(masks).bit_length()
        for transition in rng.sample(range(count), min(count, _TRIALS)):
            byte, bit = divmod(transition, 8)
            allowed = [
                [state for state in range(states) if rows[cell * states + state][byte] >> bit & 1] or [0]
                for cell in range(9)
            ]
            for _ in range(max(_TRIALS // count, 1)):
                yield list(map(rng.choice, allowed))

    return outcome, samples()
