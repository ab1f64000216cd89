"""A generation with its cells, and the ancestors that lead to it."""

import sys
from bisect import bisect_left
from itertools import chain, islice
from operator import neg
from typing import NamedTuple

from ..model import Generation
from ..model.fields import follow_parents
from ..storage.database import Database
from ..storage.records import GENERATION, Snapshot
from ..tree.node import Node


class Revision(NamedTuple):
    generation: Generation
    root: Node
    computed_from: "Revision | None" = None
    """Its parent, if it was computed on demand and so may not be stored."""

    def computed(self) -> list["Revision"]:
        """What has to be stored before a ref can point here."""
        return [*self.computed_from.computed(), self] if self.computed_from else []


def stored(database: Database, generation: Generation) -> Revision:
    return Revision(generation, database.root(generation))


class Lineage:
    """One history, read only as far back as it is asked about. Threads may share it."""

    def __init__(self, database: Database, head: Revision) -> None:
        self.head, self._database, self._computed = head, database, head.computed()[::-1]
        newest = self._computed[-1].computed_from if self._computed else head
        assert newest is not None
        self._keys = [GENERATION + bytes.fromhex(newest.generation.id)]
        self._numbers: list[int] = []
        self._last_base: tuple[int, Revision] | None = None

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
        return stored(self._database, generation)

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
        if (last := self._last_base) and last[0] == bisect_left(self._numbers, -number, key=neg):
            return last[1]
        with self._database.read() as snapshot:
            self._read(snapshot, number)
            index = min(bisect_left(self._numbers, -number, key=neg), len(self._numbers) - 1)
            self._last_base = index, self._checked(snapshot, index)
            return self._last_base[1]

    def generations(self, limit: int | None = None) -> list[Generation]:
        """The head and its ancestors, newest first."""
        computed = (revision.generation for revision in self._computed)
        with self._database.read() as snapshot:
            return list(islice(chain(computed, snapshot.ancestry(self._keys[0][1:].hex())), limit))
