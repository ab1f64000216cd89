"""Runs a rule in either bgolly and in plain Python, for the tests of what its spellings mean."""

import os
import subprocess

import pytest

from lifestore import Pattern
from support import needs_golly
from support.naive_states import evolved

GOLLY_5 = os.environ.get("LIFESTORE_TEST_BGOLLY_5")
needs_golly_5 = pytest.mark.skipif(not GOLLY_5, reason="LIFESTORE_TEST_BGOLLY_5 names no bgolly of Golly 5")
GOLLYS = [
    pytest.param("bgolly", marks=needs_golly, id="3"),
    pytest.param(GOLLY_5, marks=needs_golly_5, id="5"),
]

_ANY_STATES = "/2/256"


def at_origin(cells):
    left, top = (min((cell[axis] for cell in cells), default=0) for axis in (0, 1))
    return {(x - left, y - top): state for (x, y), state in cells.items()}


def in_python(rule, cells, steps):
    return at_origin(evolved(cells, rule, steps))


def in_bgolly(program, algorithm, name, cells, steps, folder):
    """Under the name as it is spelt, with tables from the folder. bgolly's RLE has no position."""
    source, target = folder / "in.rle", folder / "out.rle"
    source.write_text(Pattern(cells, _ANY_STATES).to_text().replace(_ANY_STATES, name))
    target.unlink(missing_ok=True)
    command = [
        program,
        "-a",
        algorithm,
        "-s",
        f"{folder}/",
        "-q",
        "-q",
        "-m",
        str(steps),
        "-o",
        target,
        source,
    ]
    subprocess.run(command, check=True, capture_output=True)
    return at_origin(dict(Pattern.parse(target.read_text(), _ANY_STATES).items()))


def soup_of_states(rng, states, side):
    return {(x, y): rng.randrange(1, states) for x in range(side) for y in range(side) if rng.random() < 0.6}
