"""Runs soups to their ends, and counts what they leave."""

from collections.abc import Iterable

from ..analysis import analyze, census, settle
from ..model.findings import Findings, Growth, Lifespan
from ..pattern import Pattern
from ..rules import Rule
from ..tree.node import Node


def sift(rule: Rule, soups: Iterable[tuple[int, Node]], max_steps: int, least_lifespan: int = 0) -> Findings:
    """Of numbered soups, in rising order, under a plain rule. It heeds the `computing` block that it is in.

    Lifespans under `least_lifespan` may be left out, which saves working them out exactly.
    """
    findings = Findings()
    for number, root in soups:
        found, one = settle(Pattern._of(root, rule), max_steps=max_steps), Findings(1)
        if found.settled_at is not None:
            one.counts = {entry.apgcode: entry.count for entry in census(found.pattern)}
            one.samples = {code: [number] for code in one.counts}
            one.longest = [Lifespan(found.settled_at, number)] * (found.settled_at >= least_lifespan)
        elif found.never_settles and (machine := analyze(found.pattern)).period:
            one.growing = [Growth(number, machine.kind, machine.period)]
        else:
            one.unsettled = [number]
        findings.add(one)
    return findings
