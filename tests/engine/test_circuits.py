"""A rule's circuit gives its table, for every neighbourhood."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lifestore import Rule
from lifestore.engine.kernel.circuits import apply, compile_rule, input_tables

HENSEL = dict(
    enumerate(["", "ce", "cekain", "cekainyqjr", "cekainyqjrtwz", "cekainyqjr", "cekain", "ce", ""])
)


def table_of(gates):
    wires = dict(enumerate(input_tables()))
    for gate in gates:
        inner = apply(gate.inner, wires[gate.a], wires[gate.b], wires[gate.c])
        wires[gate.output] = apply(gate.outer, inner, wires[gate.c])
    return wires[gates[-1].output]


def random_rule(rng):
    def half(counts):
        chosen = rng.sample(counts, rng.randrange(len(counts)))
        letters = {n: rng.sample(HENSEL[n], rng.randrange(len(HENSEL[n]) + 1)) for n in chosen}
        return "".join(f"{n}{''.join(letters[n]) if rng.random() < share else ''}" for n in sorted(chosen))

    share = rng.choice([0, 0.2, 1])
    sparse = rng.getrandbits(512) & rng.getrandbits(512) & rng.getrandbits(512)
    maps = [Rule(table & ~1) for table in (rng.getrandbits(512), sparse, 1 << rng.randrange(512))]
    return rng.choice([*maps, *[Rule.parse(f"B{half(range(1, 9))}/S{half(range(9))}")] * 4])


@settings(max_examples=150)
@given(seed=st.integers(0, 10**9))
def test_random_rules(seed):
    table = random_rule(random.Random(seed)).table
    assert table_of(compile_rule(table)) == table


@pytest.mark.parametrize("table", [0, 2**512 - 2, *input_tables()])
def test_rules_that_need_no_gate(table):
    assert table_of(compile_rule(table)) == table


@pytest.mark.parametrize(
    ("name", "most"),
    [("B36/S23", 2), ("B3678/S34678", 3), ("B3/S2-i34q", 11), ("B2-a/S12", 11), ("B2/S34H", 13)],
)
def test_well_known_rules_take_few_gates(name, most):
    assert len(compile_rule(Rule.parse(name).table)) <= most
