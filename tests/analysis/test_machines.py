"""The proof that a state grows for ever, against states that only seem to."""

import random

import pytest
from support.patterns import evolved

from lifestore import Pattern
from lifestore.analysis.machines import grows_for_ever
from lifestore.engine.context import new_context

GUN, BLOCK, GLIDER = (Pattern.read(name) for name in ("gosper-gun", "block", "glider"))
GUN = GUN.at(0, 0)
TEN_CELLS = Pattern.parse("6bo$4bob2o$4bobo$4bo$2bo$obo!")


def is_proved(pattern, effort=1024):
    return grows_for_ever(pattern._root, pattern.rule, new_context(), effort)


@pytest.mark.parametrize("phase", [0, 7, 29, 3000])
def test_a_gun_grows_for_ever(phase):
    assert is_proved(evolved(GUN, phase), effort=128)


def test_the_effort_is_how_far_it_looks():
    assert not is_proved(GUN, effort=29)
    assert not is_proved(TEN_CELLS, effort=288)
    assert is_proved(TEN_CELLS, effort=4096)


@pytest.mark.parametrize("name", ["acorn", "block", "copperhead", "pentadecathlon", "diehard"])
def test_what_settles_does_not(name):
    assert not is_proved(Pattern.read(name))


@pytest.mark.parametrize("distance", [300, 10**25])
def test_anything_in_the_line_of_fire_spoils_the_proof(distance):
    assert not is_proved(GUN | BLOCK.at(distance + 14, distance), effort=256)
    assert is_proved(GUN | BLOCK.at(distance + 44, distance), effort=256)


@pytest.mark.parametrize("distance", [300, 10**25])
def test_so_does_a_ship_that_will_hit_the_gun_or_cross_its_stream(distance):
    assert not is_proved(GUN | GLIDER.at(-distance, -distance), effort=256)
    assert not is_proved(GUN | GLIDER.flip("x").at(2 * distance, 0), effort=256)
    assert is_proved(GUN | GLIDER.flip("x").at(-distance, 0), effort=256)


def test_what_is_proved_comes_true():
    """A ship or a still life near a gun's stream: if it is said to do no harm, both go on as if alone."""
    rng, proved = random.Random(1), 0
    for _ in range(60):
        other = Pattern.read(rng.choice(["block", "blinker", "glider", "lwss", "eater"]))
        along = rng.randrange(20, 120)
        other = other.rotate(90 * rng.randrange(4)).at(along + 14 + rng.randrange(-12, 12), along)
        if is_proved(GUN | other, effort=64):
            proved += 1
            assert evolved(GUN | other, 3000) == evolved(GUN, 3000) | evolved(other, 3000)
    assert 10 < proved < 50
