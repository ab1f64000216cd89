import random

from support.fuzz_rules import check, mutated, seeds


def test_a_mutated_rule_is_refused_or_survives_being_written_and_read():
    rng = random.Random(0)
    assert all(map(check, seeds()))
    accepted = sum(check(mutated(rng.choice(seeds()), rng)) for _ in range(2000))
    assert 200 < accepted < 1800
