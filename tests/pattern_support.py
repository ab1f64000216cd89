"""Shared by the tests of patterns, rules and formats."""

import csv
import random
import shutil
import subprocess
import warnings
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st

from lifestore.engine.advance import advance
from lifestore.pattern import Pattern

INPUTS = Path(__file__).parent / "inputs"
GLIDER = {(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)}

needs_bgolly = pytest.mark.skipif(not shutil.which("bgolly"), reason="bgolly is not installed")
quick = settings(max_examples=40, deadline=None, derandomize=True, database=None)

_near = st.integers(-70, 70)
nearby_cells = st.sets(st.tuples(_near, _near), max_size=60)
distances = st.one_of(
    st.integers(-200, 200), st.integers(-(2**70), 2**70), st.sampled_from([2**63, -(2**31)])
)


def moved(cells, dx, dy):
    return {(x + dx, y + dy) for x, y in cells}


scattered_cells = st.lists(st.builds(moved, nearby_cells, distances, distances), max_size=3).map(
    lambda clusters: set().union(*clusters)
)


def soup(seed, width, height, density=0.4):
    generator = random.Random(seed)
    return {(x, y) for x in range(width) for y in range(height) if generator.random() < density}


def table(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def with_doubts(action, *arguments, **options):
    """An action's result, and the text of its warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return action(*arguments, **options), " ".join(str(warning.message) for warning in caught)


def evolved(pattern, steps):
    return Pattern._of(advance(pattern._root, pattern.rule, steps), pattern.rule, pattern.generation + steps)


def through_golly(path, folder, generation=0):
    """The macrocell file that bgolly makes of a pattern file, at this generation or at the file's own."""
    result = folder / "golly.mc"
    result.unlink(missing_ok=True)
    command = ["bgolly", "-a", "HashLife", "-q", "-q", "-m", str(generation), "-o", str(result), str(path)]
    subprocess.run(command, check=True, capture_output=True, timeout=60)
    return result
