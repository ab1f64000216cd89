"""Finds the gun or puffer in a state, or in one that follows it.

Guessing and proving are kept apart. The guess is that the restless shapes come back after a period, and
that the machine is what repeats around them. The proof, in `streams`, trusts none of that.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from math import gcd, isqrt
from typing import NamedTuple

from ..engine.context import Context
from ..engine.trajectory import Trajectory
from ..rules import Rule
from ..tree.cells import from_cells
from ..tree.combine import difference, intersection
from ..tree.convert import shift
from ..tree.geometry import Box, bounding_box
from ..tree.node import Node
from ..tree.regions import crop
from . import sparse
from .ash import take_apart
from .islands import TOUCHING, islands_of
from .orbits import Body, Orbits, OutOfWork, joined
from .places import cells_of
from .sparse import Part, Shape
from .streams import Machine, works_for_ever

MAX_MACHINE_CELLS = 500_000
_MAX_SIDE = 2**24
_ALLOWANCE = 20_000_000
_ALLOWANCE_PER_GENERATION = 4_000
_WORK_PER_CELL_SEEN = 12
_QUICK_PERIOD = 4
_FIRST_REACH = 64
_GUESSES_PER_ROUND = 4
_MARGINS = (8, 48, 400, _MAX_SIDE // 4)


class _View(NamedTuple):
    time: int
    root: Node
    restless: list[Part]
    """The touching pieces of the islands that do not soon repeat alone."""

    @property
    def shapes(self) -> frozenset[Shape]:
        """More copies of the same output add nothing to these."""
        return frozenset(shape for shape, _, _ in self.restless)


def _root_of(part: Part) -> Node:
    return from_cells(cells_of(part))


def _around(parts: list[Part], margin: int) -> Box:
    ends = [(x + width, y + height) for shape, x, y in parts for width, height in [sparse.size(shape)]]
    left, top = min(x for _, x, _ in parts), min(y for _, _, y in parts)
    return Box(
        left - margin, top - margin, max(x for x, _ in ends) + margin, max(y for _, y in ends) + margin
    )


def _moves(early: _View, late: _View) -> list[tuple[int, int]]:
    """How far the machine may have gone. Its shapes, unlike those of its output, are as many as before."""
    places: dict[Shape, tuple[list[tuple[int, int]], ...]] = defaultdict(lambda: ([], []))
    for index, view in enumerate((early, late)):
        for shape, x, y in view.restless:
            places[shape][index].append((x, y))
    votes: Counter[tuple[int, int]] = Counter()
    for shape, (before, after) in places.items():
        if len(before) == len(after):
            for (x0, y0), (x1, y1) in zip(sorted(before), sorted(after), strict=True):
                votes[x1 - x0, y1 - y0] += len(shape)
    return [move for move, _ in votes.most_common(3)]


def _prime_factors(number: int) -> list[int]:
    factors, trial = [], 2
    while trial * trial <= number:
        if number % trial:
            trial += 1
        else:
            factors.append(trial)
            number //= trial
    return factors + [number] * (number > 1)


class _Search:
    def __init__(self, future: Trajectory, rule: Rule, context: Context, effort: int) -> None:
        self._future, self._context, self._effort = future, context, effort
        self._orbits = Orbits(rule, context.poll, _ALLOWANCE + _ALLOWANCE_PER_GENERATION * effort)
        self._pieces: dict[Shape, list[Part]] = {}

    def _view(self, time: int) -> _View:
        root, orbits = self._future.at(time), self._orbits
        if root.population > MAX_MACHINE_CELLS:
            raise OutOfWork
        orbits.spend(_WORK_PER_CELL_SEEN * root.population)
        restless: list[Part] = []
        for shape, x, y in islands_of(root, orbits.poll):
            if (pieces := self._pieces.get(shape)) is None:
                repeats = orbits.find(shape, _QUICK_PERIOD)
                pieces = [] if repeats else sparse.islands((shape, 0, 0), TOUCHING, orbits.poll)
                self._pieces[shape] = pieces
            if pieces:
                restless += ((piece, x + dx, y + dy) for piece, dx, dy in pieces)
        return _View(time, root, restless)

    def _echoes(self, start: int, end: int) -> Iterator[tuple[_View, _View]]:
        """Pairs of states with the same restless shapes: one of the first few, and a later one."""
        stride = isqrt(end - start) + 1
        first: dict[frozenset[Shape], list[_View]] = defaultdict(list)
        for time in *range(start, start + stride), *range(start + 2 * stride - 1, end, stride), end:
            view = self._view(time)
            for early in reversed(first.get(shapes := view.shapes, ())):
                if early.time < time:
                    yield early, view
            if shapes and time < start + stride:
                first[shapes].append(view)

    def machine(self) -> Machine | None:
        """Short searches come first, each from where the last ended: a machine takes time to form."""
        start, reach = 0, _FIRST_REACH
        while start < self._effort:
            end = self._effort if start + 2 * reach > self._effort else start + reach
            self._future.at(start)
            self._future.keep_latest()
            if not self._may_grow(end):
                return None
            if found := self._round(start, end):
                return found
            start, reach = end, 4 * reach
        return None

    def _round(self, start: int, end: int) -> Machine | None:
        tried: set[int] = set()
        doubts = 0
        for early, late in self._echoes(start, end):
            self._orbits.spend(_WORK_PER_CELL_SEEN * len(late.restless))
            if (period := late.time - early.time) in tried:
                continue
            moves = _moves(early, late)
            # Shapes that went different ways may be a ship nearby, but are more often a fuse that burns on.
            if len(set(moves) - {(0, 0)}) <= 1:
                tried.add(period)
            elif (doubts := doubts + 1) > _GUESSES_PER_ROUND // 2:
                continue
            for dx, dy in moves:
                if found := self._proved(early, late.root, period, dx, dy):
                    return self._shortest(early, found)
            if len(tried) == _GUESSES_PER_ROUND:
                break
        return None

    def _may_grow(self, end: int) -> bool:
        """Spares the search of what has turned to ash by the end of a round, and stays so."""
        view = self._view(end)
        if view.restless:
            return True
        last = self._view(self._effort)
        return bool(last.restless) or last.root.population > 2 * view.root.population

    def _shortest(self, early: _View, machine: Machine) -> Machine:
        """Oscillators among the ash can make the guess a multiple of the machine's own period."""
        failed = 0
        for factor in _prime_factors(gcd(machine.period, machine.dx, machine.dy)):
            if factor != failed:
                period, dx, dy = machine.period // factor, machine.dx // factor, machine.dy // factor
                shorter = self._proved(early, self._future.at(early.time + period), period, dx, dy)
                machine, failed = (shorter, 0) if shorter else (machine, factor)
        return machine

    def _guesses(self, early: _View, repeated: Node) -> Iterator[Part]:
        """The islands that repeat around the restless ones, ever further out, and at last all that does."""
        box, poll = bounding_box(repeated), self._orbits.poll
        self._orbits.spend(2 * _WORK_PER_CELL_SEEN * early.root.population)
        pieces = set(islands_of(repeated, poll, TOUCHING))
        if not box or not (core := [part for part in early.restless if part in pieces]):
            return
        islands = set(islands_of(repeated, poll))
        whole = [part for part in islands_of(early.root, poll) if part in islands]
        for margin in _MARGINS:
            left, top, right, bottom = region = _around(core, margin)
            if max(region.width, region.height) > _MAX_SIDE:
                return
            if inside := [
                (shape, x, y)
                for shape, x, y in whole
                if x <= right and y <= bottom
                for width, height in [sparse.size(shape)]
                if x + width > left and y + height > top
            ]:
                yield joined(inside)
        yield joined(islands_of(crop(repeated, region), poll))

    def _proved(self, early: _View, late: Node, period: int, dx: int, dy: int) -> Machine | None:
        tried = set()
        for guess in self._guesses(early, intersection(early.root, shift(late, -dx, -dy))):
            if guess not in tried and (machine := self._machine_of(guess, period, dx, dy)):
                rest = difference(early.root, _root_of(guess))
                bystanders = take_apart(rest, self._orbits.rule, self._context)
                if bystanders is not None and works_for_ever(machine, bystanders, self._orbits):
                    return machine
            tried.add(guess)
        return None

    def _machine_of(self, start: Part, period: int, dx: int, dy: int) -> Machine | None:
        """These cells as a machine, if alone they come back with periodic bodies beside them."""
        orbits, (shape, left, top) = self._orbits, start
        if period * sparse.population(shape) > orbits.allowance or max(abs(dx), abs(dy)) > period:
            return None
        phases = [start]
        for _ in range(period):
            phases.append(orbits.step(phases[-1]))
        end, x, y = phases[-1]
        extra = sparse.difference((end, x - left, y - top), (shape, dx, dy))
        if not extra[0] or len(extra[0]) + len(shape) != len(end):
            return None
        if not (bodies := take_apart(_root_of(extra), orbits.rule, self._context)):
            return None
        output = [orbits.rewound(Body(orbit, left + x, top + y), period) for orbit, x, y in bodies]
        return Machine(phases, dx, dy, output)


def find_machine(future: Trajectory, rule: Rule, context: Context, effort: int) -> Machine | None:
    """The machine that is proved to work for ever, judging by so many generations under a plain rule."""
    with suppress(OutOfWork):
        if future.at(0).population <= MAX_MACHINE_CELLS:
            return _Search(future, rule, context, effort).machine()
    return None


def grows_for_ever(root: Node, rule: Rule, context: Context, effort: int) -> bool:
    """True only if it is proved, from the next `effort` generations, that a state never settles."""
    return find_machine(Trajectory(root, rule, context.shared_by(2)), rule, context, effort) is not None
