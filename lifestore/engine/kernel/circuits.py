"""A rule's table, compiled into a small circuit of bitwise gates.

A signal is known by its truth table: a 512-bit integer, with a bit for each neighbourhood. The rule is split
on one signal after another, as in a decision tree. A branch only has to be right where it is reached, so it
can often be a signal that there is already. Several orders of splitting are tried, and the fewest gates win.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import permutations
from typing import NamedTuple

# As in kernel.h.
NONE, AND, OR, XOR, AND_NOT, NOT_AND, CHOOSE, CHOOSE_NOT = range(8)
_CENTRE, _ONES, _TWOS, _FOURS, _EIGHTS, _FIRST_GATE = 4, 9, 10, 11, 12, 13
_COUNTING_COST = 4  # In gates.
_ALL = (1 << 512) - 1


class Gate(NamedTuple):
    inner: int
    outer: int
    a: int
    b: int
    c: int
    output: int


class _Literal(NamedTuple):
    signal: int | None
    """None is the constant 0."""
    is_negated: bool

    def __invert__(self) -> "_Literal":
        return _Literal(self.signal, not self.is_negated)


class _TooLarge(Exception):
    pass


@lru_cache(maxsize=1)
def input_tables() -> tuple[int, ...]:
    cells = [_ALL // ((1 << (256 >> cell)) + 1) << (256 >> cell) for cell in range(9)]
    count = [0] * 4
    for carry in cells[:_CENTRE] + cells[_CENTRE + 1 :]:
        for bit in range(4):
            count[bit], carry = count[bit] ^ carry, count[bit] & carry
    return (*cells, *count)


def apply(operation: int, a: int, b: int, c: int = 0) -> int:
    if operation >= CHOOSE:
        return a & (b if operation == CHOOSE else ~b) | c & ~a
    return (a, a & b, a | b, a ^ b, a & ~b, b & ~a)[operation]


Splitter = Callable[["_Builder", int, int], int]
"""Picks the signal to split on, given where a branch is 1 and where it is reached."""


class _Builder:
    """Every signal is 0 for the empty neighbourhood, as the rule is. So no gate negates its output."""

    def __init__(self, inputs: int, split: Splitter, most: int) -> None:
        self.tables, self._split, self._most = list(input_tables()), split, most
        self.usable = list(range(inputs))
        self.gates: dict[int, Gate] = {}

    def _gate(self, operation: int, a: int, b: int, c: int = 0) -> int:
        if len(self.gates) >= self._most:
            raise _TooLarge
        signal, tables = len(self.tables), self.tables
        tables.append(apply(operation, tables[a], tables[b], tables[c]))
        self.gates[signal] = Gate(operation, NONE, a, b, c if operation >= CHOOSE else a, signal)
        self.usable.append(signal)
        return signal

    def _and(self, a: int, is_negated: bool, other: _Literal) -> _Literal:
        if other.signal is None:
            return _Literal(a, is_negated) if other.is_negated else other
        if is_negated and other.is_negated:
            return _Literal(self._gate(OR, a, other.signal), True)
        if is_negated:
            return _Literal(self._gate(AND_NOT, other.signal, a), False)
        return _Literal(self._gate(AND_NOT if other.is_negated else AND, a, other.signal), False)

    def _choose(self, test: int, high: _Literal, low: _Literal) -> _Literal:
        if high.signal is None:
            return ~self._and(test, True, ~low) if high.is_negated else self._and(test, True, low)
        if low.signal is None:
            return ~self._and(test, False, ~high) if low.is_negated else self._and(test, False, high)
        if high.signal == low.signal:
            return _Literal(self._gate(XOR, test, low.signal), low.is_negated)
        operation = CHOOSE if high.is_negated == low.is_negated else CHOOSE_NOT
        return _Literal(self._gate(operation, test, high.signal, low.signal), low.is_negated)

    def build(self, ones: int, reached: int) -> _Literal:
        ones &= reached
        if ones in (0, reached):
            return _Literal(None, ones != 0)
        zeros = ones ^ reached
        for signal in self.usable:
            if (part := self.tables[signal] & reached) == ones or part == zeros:
                return _Literal(signal, part == zeros)
        test = self._split(self, ones, reached)
        high = self.build(ones, reached & self.tables[test])
        if high.signal is not None and self.tables[high.signal] & reached in (ones, zeros):
            return self.build(ones, reached)
        return self._choose(test, high, self.build(ones, reached & ~self.tables[test]))

    def finish(self, table: int, base: int) -> list[Gate]:
        """The rule, as its difference from a simpler one."""
        parts = [
            signal for part in (base, base ^ table) if (signal := self.build(part, _ALL).signal) is not None
        ]
        if len(parts) != 1:  # With none, every cell dies.
            return _fused(self.gates, self._gate(XOR, *(parts or (0, 0))))
        return _fused(self.gates, parts[0] if parts[0] in self.gates else self._gate(OR, parts[0], parts[0]))


def _purest(builder: _Builder, ones: int, reached: int) -> int:
    """The split that leaves the least mixed branches, by Gini's measure."""
    total, total_ones, best = reached.bit_count(), ones.bit_count(), (512.0, 0)
    for signal in builder.usable:
        high, high_ones = (
            (builder.tables[signal] & reached).bit_count(),
            (builder.tables[signal] & ones).bit_count(),
        )
        if 0 < high < total:
            low, low_ones = total - high, total_ones - high_ones
            best = min(
                best, (high_ones * (high - high_ones) / high + low_ones * (low - low_ones) / low, signal)
            )
    return best[1]


def _in_order(order: tuple[int, ...]) -> Splitter:
    def split(builder: _Builder, ones: int, reached: int) -> int:
        for signal in order:
            if builder.tables[signal] & reached not in (0, reached):
                return signal
        return _purest(builder, ones, reached)

    return split


def _fused(gates: dict[int, Gate], result: int) -> list[Gate]:
    """Those that the result needs. A plain gate that feeds only one other becomes its inner half."""
    uses = {result: 1}
    for signal in reversed(gates):
        if signal in uses:
            gate = gates[signal]
            for source in (gate.a, gate.b, gate.c)[: 3 if gate.inner >= CHOOSE else 2]:
                uses[source] = uses.get(source, 0) + 1
    kept: dict[int, Gate] = {}
    for signal in (signal for signal in gates if signal in uses):
        gate = kept[signal] = gates[signal]
        swapped = NOT_AND if gate.inner == AND_NOT else gate.inner
        for source, other, outer in ((gate.a, gate.b, gate.inner), (gate.b, gate.a, swapped)):
            inner = kept.get(source)
            if inner and uses[source] == 1 and inner.outer == NONE and max(inner.inner, gate.inner) < CHOOSE:
                kept[signal] = Gate(inner.inner, outer, inner.a, inner.b, other, signal)
                del kept[source]
                break
    return list(kept.values())


def _on_few_wires(gates: list[Gate]) -> tuple[Gate, ...]:
    """A wire is used again once its signal is dead, so that all of them stay in the fastest cache."""
    last_use = {source: place for place, gate in enumerate(gates) for source in gate[2:5]}
    wires, free, wired = {signal: signal for signal in range(_FIRST_GATE)}, [], []
    unused = iter(range(_FIRST_GATE, 256))
    for place, gate in enumerate(gates):
        a, b, c = (wires[source] for source in gate[2:5])
        free += [
            wires[source] for source in {*gate[2:5]} if source >= _FIRST_GATE and last_use[source] == place
        ]
        wires[gate.output] = free.pop() if free else next(unused)
        wired.append(Gate(gate.inner, gate.outer, a, b, c, wires[gate.output]))
    return tuple(wired)


def uses_counts(gates: tuple[Gate, ...] | list[Gate]) -> bool:
    return any(_ONES <= source < _FIRST_GATE for gate in gates for source in gate[2:5])


def _nearest_totalistic(table: int) -> int:
    classes = [_ALL]
    for signal in (_CENTRE, _ONES, _TWOS, _FOURS, _EIGHTS):
        classes = [
            part & side for part in classes for side in (input_tables()[signal], ~input_tables()[signal])
        ]
    return sum(part for part in classes if 2 * (part & table).bit_count() > part.bit_count())


def _plans(table: int) -> Iterator[tuple[int, Splitter, int]]:
    """How many of the inputs to use, how to split, and a simpler rule to start from."""
    base = _nearest_totalistic(table)
    orders = [(*order, _EIGHTS) for order in permutations((_TWOS, _FOURS, _ONES, _CENTRE))]
    for order in orders if base == table else orders[:1]:
        yield _FIRST_GATE, _in_order(order), 0
    yield _FIRST_GATE, _purest, 0
    if base != table:
        yield _FIRST_GATE, _in_order(orders[0]), base
        yield 9, _purest, 0
        yield 9, _in_order((0, 1, 2, 5, 8, 7, 6, 3, 4)), 0  # A decision diagram has at most 141 gates.


def compile_rule(table: int) -> tuple[Gate, ...]:
    best: list[Gate] = []
    least = 1000
    for inputs, split, base in _plans(table):
        with suppress(_TooLarge):
            gates = _Builder(inputs, split, min(2 * least, 150)).finish(table, base)
            if (cost := len(gates) + _COUNTING_COST * uses_counts(gates)) < least:
                best, least = gates, cost
    return _on_few_wires(best)
