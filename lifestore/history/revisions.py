"""From `REF`, an id prefix, `REV~N` or `REV@N` to a generation."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from ..errors import InputError, NotFoundError, excerpt
from ..model import Generation
from ..model.quantities import parse_number
from ..storage.database import Database
from ..storage.handle import StoreHandle, database_of
from ..storage.records import Snapshot
from .lineage import Lineage, Revision, stored
from .refs import unknown_ref

if TYPE_CHECKING:
    from ..engine.context import Context
    from ..pattern import Pattern
    from .timeline import Timeline

_SHORTEST_PREFIX = 4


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


def _back(lineage: Lineage, count: int, text: str) -> Revision:
    back, revision = lineage.back(count)
    if back != count:
        raise NotFoundError(
            f"{excerpt(text)} is outside the history, which goes back {back:,}", "`lifestore log` shows it"
        )
    return revision


def _at(database: Database, lineage: Lineage, number: int, text: str, context: Context | None) -> Revision:
    """The last answer is kept, since a revision's fields and its cells are often asked for in turn."""
    answers, question = database.answers, (lineage.head.generation.id, number)
    if (found := answers.get(question)) is None:
        if (found := lineage.base(number)).generation.generation != number:
            from ..engine.context import new_context
            from .timeline import Timeline

            timeline = Timeline(database, lineage, context or new_context(), text)
            found = timeline.revision(number)
            timeline.finish()
        answers.clear()
        answers[question] = found
    return found


def resolve(database: Database, text: str, context: Context | None = None) -> Revision:
    """A caller that computes nothing else need not make a context for an `@N`."""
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
        revision = stored(database, _named(snapshot, name))
    for mark, number in steps:
        lineage = Lineage(database, revision)
        revision = (
            _back(lineage, number, text) if mark == "~" else _at(database, lineage, number, text, context)
        )
    return revision


def timeline_of(store: StoreHandle, text: str, context: Context) -> Timeline:
    from .timeline import Timeline

    database = database_of(store)
    return Timeline(database, Lineage(database, resolve(database, text, context)), context, text)


def timeline_until(store: StoreHandle, text: str, context: Context) -> tuple[Timeline, int]:
    """A revision's history and its number. A last `@N` is known without computing it."""
    line, mark, number = text.rpartition("@") if isinstance(text, str) else ("", "", "")
    if not mark or "~" in number:
        timeline = timeline_of(store, text, context)
        return timeline, timeline.last
    present, timeline = parse_number(number), timeline_of(store, line, context)
    timeline.follow(Lineage(database_of(store), timeline.lineage.base(present)))
    return timeline, present


def pattern_of(database: Database, revision: Revision) -> Pattern:
    from ..pattern import Pattern
    from .edges import StoredEdges

    generation = revision.generation
    edges = StoredEdges(database, generation.rule, generation.parent)
    return Pattern._of(revision.root, generation.rule, generation.generation, generation.message, edges)
