import random

import pytest
from support import soup
from support.naive_states import inside

from lifestore import Pattern, Rule


def diff(store, before, after):
    store.import_patterns({"before": before, "after": after})
    return store.diff("before", "after", ignore_translation=True)


@pytest.mark.parametrize("seed", range(6))
def test_between_small_states_no_translation_leaves_fewer_differences(store, seed):
    before, after = soup(seed, 7), soup(seed + 100, 6, x=3, y=-4)
    moves = [(dx, dy) for dx in range(-15, 16) for dy in range(-15, 16)]
    costs = {(dx, dy): len({(x + dx, y + dy) for x, y in before} ^ after) for dx, dy in moves}
    found = diff(store, Pattern(before), Pattern(after))
    assert found.born + found.died == costs[found.translation] == min(costs.values())
    shortest = min(sum(map(abs, move)) for move in moves if costs[move] == min(costs.values()))
    assert sum(map(abs, found.translation)) == shortest


@pytest.mark.parametrize("kind", ["soup", "gun", "field"])
def test_a_few_cells_on_every_side_do_not_hide_the_translation(store, kind):
    rng = random.Random(kind)
    state = {
        "soup": lambda: Pattern(soup(1, 90)),
        "gun": lambda: Pattern.read("gosper-gun").evolve(10**30),
        "field": lambda: Pattern.rectangle((0, 0, 10**9, 10**12)),
    }[kind]()
    left, top, right, bottom = state.bbox
    strays = Pattern([(left - 50, top - 7), (right + 9, bottom + 300)])
    lost = Pattern(rng.sample(sorted(state.crop((0, 0, 89, 89))), 3))
    move = 10**33 + 1, -12345
    found = diff(store, state | Pattern([(left - 99, top - 90)]), (state - lost | strays).shift(*move))
    assert found.translation == move and found.born_cells == strays.shift(*move)
    assert found.died_cells == (lost | Pattern([(left - 99, top - 90)])).shift(*move)


def test_states_choose_between_translations_that_fit_the_live_cells_alike(store):
    before, after = {(0, 0): 2, (1, 0): 1}, {(5, 5): 1, (6, 5): 2, (20, 5): 2, (21, 5): 1}
    found = diff(store, Pattern(before, "/2/3"), Pattern(after, "/2/3"))
    assert (found.translation, found.born, found.died, found.changed) == ((20, 5), 2, 0, 0)


def test_on_a_torus_the_moved_cells_wrap(store):
    rule, cells = Rule.parse("B3/S23:T30,20"), soup(1, 30, 20, -15, -10)
    found = diff(
        store, Pattern(cells, rule), Pattern({inside(rule.grid, x + 4, y - 7) for x, y in cells}, rule)
    )
    assert (found.translation, found.bbox) == ((4, -7), None)


def test_an_empty_state_is_not_moved(store):
    found = diff(store, Pattern(), Pattern([(5, 5)]))
    assert (found.translation, found.born) == ((0, 0), 1)
