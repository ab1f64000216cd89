"""From `REF`, an id prefix, `REV~N` or `REV@N` to a generation."""

import re
import sys
from bisect import bisect_left
from collections.abc import Callable, Iterator
from operator import neg
from time import perf_counter
from typing import NamedTuple

from .encoding import new_generation
from .errors import ConflictError, DamageError, InputError, NotFoundError, StorageError
from .fields import follow_parents
from .model import Generation
from .quantities import excerpt, parse_number
from .refs import unknown_ref
from .storage.database import Database
from .storage.records import GENERATION, Snapshot, Transaction
from .tree.node import Node

_SHORTEST_PREFIX = 4
_SECONDS_WORTH_SAVING = 0.1


class Revision(NamedTuple):
    generation: Generation
    root: Node
    computed_from: "Revision | None" = None
    """Its parent, if it was computed on demand and so may not be stored."""

    def computed(self) -> list["Revision"]:
        """What has to be stored before a ref can point here."""
        return [*self.computed_from.computed(), self] if self.computed_from else []


def _stored(database: Database, generation: Generation) -> Revision:
    return Revision(generation, database.root(generation))


def _named(snapshot: Snapshot, name: str) -> Generation:
    if ref := snapshot.ref(name) or snapshot.ref(name, tracking=True):
        return snapshot.generation(ref.id)
    if re.fullmatch(f"[0-9a-fA-F]{{{_SHORTEST_PREFIX},64}}", name):
        ids = list(snapshot.ids_starting(name.lower()))
        if len(ids) > 1:
            raise InputError(
                f"{len(ids)} generations have an id that starts with {name}", "give more of the id"
            )
        if ids:
            return snapshot.generation(ids[0])
    raise unknown_ref(snapshot, name, "ref or generation")


def history(database: Database, revision: Revision) -> Iterator[Revision]:
    """The revision and its ancestors, newest first. Use it inside `database.read()`."""
    while revision.computed_from:
        yield revision
        revision = revision.computed_from
    with database.read() as snapshot:
        for generation in snapshot.ancestry(revision.generation.id):
            yield _stored(database, generation)


def resolve(database: Database, text: str, poll: Callable[[], None] = lambda: None) -> Revision:
    """`poll` is called often while `@N` is computed, and may raise to stop it."""
    if not isinstance(text, str):
        raise InputError(
            f"a revision is text, not a {type(text).__name__}", "give a ref's name or a generation's id"
        )
    name, *suffixes = re.split("([~@])", text)
    if len(suffixes) > 200:
        raise InputError("a revision has at most 100 of ~ and @", "write ~3 for ~~~")
    steps = [
        (mark, parse_number(n) if n or mark == "@" else 1)
        for mark, n in zip(suffixes[::2], suffixes[1::2], strict=True)
    ]
    with database.read() as snapshot:
        revision = _stored(database, _named(snapshot, name))
    for mark, number in steps:
        revision = (
            _back(database, revision, number, text) if mark == "~" else at(database, revision, number, poll)
        )
    return revision


class Line:
    """One history, read only as far back as it is asked about."""

    def __init__(self, database: Database, head: Revision) -> None:
        self._database, self._computed = database, head.computed()[::-1]
        stored = self._computed[-1].computed_from if self._computed else head
        assert stored is not None
        self._keys = [GENERATION + bytes.fromhex(stored.generation.id)]
        self._numbers: list[int] = []

    def _read(self, snapshot: Snapshot, least_number: int = -1, most: int = sys.maxsize) -> None:
        try:
            follow_parents(snapshot.get, self._keys, self._numbers, least_number, min(most, sys.maxsize))
        except ValueError:
            for _ in snapshot.ancestry(self._keys[0][1:].hex()):  # This names the damage.
                pass
            raise

    def _checked(self, snapshot: Snapshot, index: int) -> Revision:
        """The walk there checks no hash. Damage on it either breaks the walk or shows in its last step."""
        for key in self._keys[max(index - 1, 0) : index + 1]:
            generation = snapshot.generation(key[1:].hex())
        return _stored(self._database, generation)

    def back(self, count: int) -> tuple[int, Revision]:
        """The ancestor that far back, or else the import, and how far back it is."""
        if 0 <= count < len(self._computed):
            return count, self._computed[count]
        index = count - len(self._computed) if count >= 0 else sys.maxsize
        with self._database.read() as snapshot:
            self._read(snapshot, most=index + 1)
            index = min(index, len(self._numbers) - 1)
            return index + len(self._computed), self._checked(snapshot, index)

    def base(self, number: int) -> Revision:
        """The newest ancestor at or before a generation number, or else the import."""
        for revision in self._computed:
            if revision.generation.generation <= number:
                return revision
        with self._database.read() as snapshot:
            self._read(snapshot, number)
            index = bisect_left(self._numbers, -number, key=neg)
            return self._checked(snapshot, min(index, len(self._numbers) - 1))


def _back(database: Database, start: Revision, count: int, text: str) -> Revision:
    back, revision = Line(database, start).back(count)
    if back != count:
        raise NotFoundError(
            f"{excerpt(text)} is outside the history, which goes back {back:,}", "`lifestore log` shows it"
        )
    return revision


def at(database: Database, start: Revision, number: int, poll: Callable[[], None] = lambda: None) -> Revision:
    """A history at a generation number, computed from the newest ancestor at or before it."""
    base = Line(database, start).base(number)
    parent = base.generation
    if parent.generation > number:
        raise NotFoundError(
            f"generation {number:,} is before this history, which starts at {parent.generation:,}",
            "Life cannot be run backwards",
        )
    if parent.generation == number:
        return base
    root = _compute(database, base, number - parent.generation, poll)
    return Revision(new_generation("evolve", parent.rule, root, number, parent.id, ""), root, base)


def _compute(database: Database, base: Revision, steps: int, poll: Callable[[], None]) -> Node:
    from .engine.evolution import Evolution
    from .machine import resources
    from .stored_edges import StoredEdges

    edges = StoredEdges(database, base.generation.rule)
    root, taken = edges.leap(base.root, steps)
    if left := steps - sum(edge.steps for edge in taken):
        started = perf_counter()
        evolution = Evolution(root, base.generation.rule, resources(), edges, poll)
        evolution.advance(left)
        root = evolution.root()
        if (seconds := perf_counter() - started) > _SECONDS_WORTH_SAVING:
            _offer_edge(database, base, steps, root, seconds)
    return root


def _offer_edge(database: Database, base: Revision, steps: int, end: Node, seconds: float) -> None:
    """Saves the result for next time, if that needs no waiting and no room."""
    from .storage.settings import read_settings
    from .stored_edges import added_bytes, unstored, whole_edge

    def busy() -> None:
        raise ConflictError("the store is being written")

    def save(transaction: Transaction) -> None:
        transaction.put_edge(edge)
        transaction.count(edge_bytes=size)

    edge, trees = whole_edge(base.generation.rule, base.root, steps, end, int(seconds * 1e6))
    records: dict[bytes, bytes] = {}
    try:
        with database.without_gc(busy):
            unstored(database, trees, records)
            size = added_bytes(records, 0)
            with database.read() as snapshot:
                room = read_settings(database.folder)["max_edges_size"] - snapshot.state().edge_bytes
            if size < room:
                database.write(save, records, busy)
    except DamageError:
        raise
    except (ConflictError, StorageError):
        pass
