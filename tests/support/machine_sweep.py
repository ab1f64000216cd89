"""Checks guns and puffers against what their files say, and their output against their growth.

The tests take a sample. As a script it takes every LifeWiki pattern that speaks of a gun, a puffer or a rake.
"""

import re
import sys

from lifestore import Pattern
from lifestore.analysis import analyze
from support.patterns import with_doubts
from support.phase_sweep import LIFEWIKI, readable

_LAPS = 60
_LATER = 10**6
_STATED = re.compile(r"(?<!pseudo)(?<!pseudo[ -])(?:period[ -]?|(?:\b|(?<=s))p)(\d+)", re.IGNORECASE)


def read(name):
    return with_doubts(Pattern.read, LIFEWIKI / "patterns" / name)[0]


def stated_periods(name, pattern):
    return {int(number) for number in _STATED.findall(f"{name} {pattern.comments}")}


def grows_by_its_output(pattern, found):
    """Much later, the cells that it gains in some laps must be what the output can weigh in its phases."""
    start = pattern.evolve(_LATER)
    gained = start.evolve(_LAPS * found.period).population - start.population
    least = most = 0
    for each in found.output:
        one = Pattern.read(each.apgcode, pattern.rule)
        weights = [one.evolve(phase).population for phase in range(analyze(one).period)]
        least, most = least + each.count * min(weights), most + each.count * max(weights)
    return _LAPS * least <= gained <= _LAPS * most


def main():
    faults = 0
    for name in readable():
        pattern = read(name)
        if not re.search(r"gun|puffer|\brake|backrake|lrake", f"{name} {pattern.comments}", re.IGNORECASE):
            continue
        found, stated = analyze(pattern), stated_periods(name, pattern)
        verdict = "" if not stated else "as stated" if found.period in stated else f"stated: {sorted(stated)}"
        if found.output and not grows_by_its_output(pattern, found):
            faults, verdict = faults + 1, "WRONG OUTPUT"
        print(f"{name:36}{found.kind:12}{found.period or '':>5}  {found.speed or '':6}{verdict}", flush=True)
    print(f"{faults} faults")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
