"""The states and diffs that the page asks for. The last few that had to be computed are kept."""

import re
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

from ..diff import Diff, compare
from ..engine.context import Context
from ..errors import NotFoundError, excerpt
from ..history import revisions
from ..history.lineage import Lineage, Revision
from ..history.timeline import Timeline
from ..model.quantities import parse_number
from ..pattern import Pattern
from ..storage.database import Database
from ..tree.node import Node, NodeCache, gather_records
from .opened import Opened

T = TypeVar("T")

_NODES_REMEMBERED = 200_000
_IDLE_MEMORY = 1 << 30  # The engine's tables are kept for the next frame, up to this size.
_LOADS_BETWEEN_POLLS = 1024


class _Recent(Generic[T]):
    def __init__(self, size: int) -> None:
        self._size, self._lock = size, threading.Lock()
        self._items: OrderedDict[object, T] = OrderedDict()

    def get(self, key: object) -> T | None:
        with self._lock:
            if key in self._items:
                self._items.move_to_end(key)
            return self._items.get(key)

    def put(self, key: object, value: T) -> T:
        with self._lock:
            self._items[key] = value
            self._items.move_to_end(key)
            if len(self._items) > self._size:
                self._items.popitem(last=False)
        return value


class States:
    """Threads may share it. One computes at a time, and the context stops the one whose request is over."""

    def __init__(self, database: Database, context: Context, opened: Opened) -> None:
        self._database, self._context, self._opened = database, context, opened
        self._timeline: Timeline | None = None
        self._nodes = NodeCache(database.record, _NODES_REMEMBERED)
        self._computing = threading.Lock()
        self._computed: _Recent[Revision] = _Recent(12)
        self._ids: _Recent[str] = _Recent(100)
        self._lineages: _Recent[Lineage] = _Recent(2)
        self._diffs: _Recent[Diff] = _Recent(4)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        while not self._computing.acquire(timeout=0.02):
            self._context.poll()
        try:
            yield
        finally:
            self._computing.release()

    def resolve(self, text: str) -> Revision:
        line, mark, number = text.partition("@")
        if not mark:
            return revisions.resolve(self._database, text, None, self._opened)
        if "@" in number or "~" in number:
            with self._turn():
                return self._kept(revisions.resolve(self._database, text, self._context, self._opened))
        return self._at(revisions.resolve(self._database, line, None, self._opened), parse_number(number))

    def _at(self, head: Revision, number: int) -> Revision:
        id = head.generation.id
        lineage = self._lineages.get(id) or self._lineages.put(id, Lineage(self._database, head))
        if (base := lineage.base(number)).generation.generation == number:
            return base
        if known := self._computed.get(self._ids.get((base.generation.id, number))):
            return known
        with self._turn():
            timeline = self._timeline = self._timeline or Timeline(self._database, lineage, self._context, "")
            timeline.follow(lineage)
            revision = timeline.revision(number)
            timeline.release(_IDLE_MEMORY)
        return self._kept(revision)

    def _kept(self, revision: Revision) -> Revision:
        if revision.computed_from:
            generation = revision.generation
            self._computed.put(generation.id, revision)
            self._ids.put((generation.parent, generation.generation), generation.id)
        return revision

    def pattern(self, id: str) -> Pattern:
        """The cells of a generation that is stored or was lately computed."""
        opened = (each for each in self._opened.by_name.values() if each.generation.id == id)
        if computed := self._computed.get(id) or next(opened, None):
            return Pattern._of(computed.root, computed.generation.rule, computed.generation.generation)
        with self._database.read() as snapshot:
            if not re.fullmatch("[0-9a-f]{64}", id) or not snapshot.has_generation(id):
                raise NotFoundError(f"there is no generation {excerpt(id, 12)}", "ask for its revision again")
            generation = snapshot.generation(id)
        root = Node(generation.level, bytes.fromhex(generation.root), self._nodes)
        return Pattern._of(root, generation.rule, generation.generation)

    def diff(self, before: str, after: str) -> Diff:
        if known := self._diffs.get((before, after)):
            return known
        patterns = self.pattern(before), self.pattern(after)
        with self._turn(), self._polling(patterns) as watched:
            return self._diffs.put((before, after), compare(*watched))

    @contextmanager
    def _polling(self, patterns: tuple[Pattern, ...]) -> Iterator[list[Pattern]]:
        """The same patterns, made to poll as their nodes load, so that a walk can be stopped."""
        records: dict[bytes, bytes] = {}
        loads, watching = 0, True

        def load(key: bytes) -> bytes | None:
            nonlocal loads
            loads += 1
            if watching and loads % _LOADS_BETWEEN_POLLS == 0:
                self._context.poll()
            return records.get(key) or self._database.record(key)

        with self._database.read() as snapshot:
            for pattern in patterns:
                gather_records(pattern._root, snapshot.get, records)
        try:
            yield [pattern._with(Node(pattern._root.level, pattern._root.hash, load)) for pattern in patterns]
        finally:
            watching = False
