"""The check of stacks, against the cells themselves."""

import random
from itertools import count

import pytest

from lifestore.model.stacks import StackChecker
from lifestore.tree.cells import from_cells
from lifestore.tree.geometry import pad
from lifestore.tree.node import join


def stack(live, values):
    bits = [[cell for cell, value in values.items() if value >> bit & 1] for bit in range(8)]
    return join([pad(from_cells(cells), 3) for cells in (live, *bits)])


@pytest.mark.parametrize("states", [3, 4, 5, 7, 26, 129, 130, 255, 256])
def test_a_stack_passes_just_if_each_cell_is_in_a_state_of_its_rule(states):
    rng, checker, verdicts = random.Random(states), StackChecker(), set()
    for _ in range(60):
        cells = [(rng.randrange(-90, 90), rng.randrange(-30, 30)) for _ in range(12)]
        values = {cell: rng.randrange(states - 1) for cell in cells}
        values[cells[0]] = rng.choice([states - 2, states - 1, rng.randrange(256)])
        live = set(cells) - {rng.choice([None, None, cells[1]])}
        is_valid = all(value <= states - 2 and (cell in live or not value) for cell, value in values.items())
        assert [checker.has_only(states, stack(live, values)) for _ in range(2)] == [is_valid] * 2
        verdicts.add(is_valid)
    assert verdicts == {True, False}


def test_what_passed_under_more_states_does_not_pass_under_fewer():
    checker, root = StackChecker(), stack([(0, 0)], {(0, 0): 3})
    assert [checker.has_only(states, root) for states in (5, 4)] == [True, False]


def test_a_history_costs_only_what_changes():
    steps, rng = count(), random.Random(1)
    checker = StackChecker(steps.__next__)
    values = {(rng.randrange(-200, 200), rng.randrange(-200, 200)): 1 for _ in range(500)}
    assert checker.has_only(3, stack(values, values))
    assert (first := next(steps)) > 80
    assert checker.has_only(3, stack(values, values | {next(iter(values)): 0}))
    assert next(steps) - first - 1 == 3
