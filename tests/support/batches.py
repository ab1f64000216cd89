"""Refs for the tests of batches, and the ids that evolving them one at a time gives."""

import tempfile

from lifestore import Pattern, Store

from . import soup
from .families import NAMES, soup_of, table

# A dense torus never leaves the tile stepper, so its runs take long and can be checkpointed at any moment.
SLOW_RULE = "B34/S34:T200,200"


def of_every_family():
    rules = NAMES | {"life": "Life", "table": table(), "short-table": table(2, 3)}
    patterns = {name: soup_of(rule).replace(generation=n) for n, (name, rule) in enumerate(rules.items())}
    return patterns | {"empty": Pattern(), "far": Pattern.read("glider").shift(10**40, 0)}


def soups(count, width=8, rule="Life"):
    return {f"soup/{n}": Pattern(soup(n, width), rule) for n in range(count)}


def one_at_a_time(patterns, **options):
    with tempfile.TemporaryDirectory() as folder, Store.init(folder) as store:
        store.import_patterns(patterns)
        return {name: store.evolve(name, **options, threads=1) for name in patterns}


def ids(generations):
    return {name: generation.id for name, generation in generations.items()}
