"""An `evolve` that was given before. Most find their end by a stored edge, but one that settles cannot."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING

from ..history.lineage import Revision, stored
from ..model import Generation, Run
from ..storage.database import Database
from ..storage.records import Snapshot
from .reports import Evolved

if TYPE_CHECKING:
    from ..engine.context import Context
    from .settling import SettlingOf

_MOVES_SEARCHED = 10_000


def options_of(run: Run) -> str:
    """As the reflog has them."""
    every = f" --every {run.every}" * bool(run.every)
    return f"--to {run.target}{every}" + " --until-stable" * run.until_stable


def as_it_is(head: Revision, until_stable: bool, context: Context, settling: SettlingOf) -> Evolved:
    """The report of a run that has ended here."""
    generation = head.generation
    if not until_stable:
        return Evolved(**vars(generation))
    tests = settling(head.root, generation.rule, context)
    settled_at = generation.generation if tests.is_settled(head.root, generation.generation) else None
    return Evolved(**vars(generation), settled_at=settled_at, never_settles=tests.never_settles)


def _follows(snapshot: Snapshot, head: Generation, run: Run) -> bool:
    """Whether the run could have led there."""
    for generation in snapshot.ancestry(head.id):
        if generation.id == run.base:
            return generation != head
        parent = snapshot.generation(generation.parent) if generation.parent else None
        if not parent or generation.kind != "evolve" or generation.message != run.message:
            break
        steps, done = generation.generation - parent.generation, parent.generation - run.start
        if (done % run.every or steps > run.every or done < 0) if run.every else parent.id != run.base:
            break
    return False


def earlier_end(
    database: Database, name: str, run: Run, context: Context, settling: SettlingOf
) -> Evolved | None:
    """Where the reflog says that this run of this ref has ended before, if it is one that settles."""
    if not run.until_stable:
        return None
    endings, head = (f" {options_of(run)}", f" {options_of(run)} --as {name}"), None
    with database.read() as snapshot:
        for move in islice(snapshot.moves(), _MOVES_SEARCHED):
            if move.name != name:
                continue
            is_alike = move.command.startswith("evolve ") and move.command.endswith(endings)
            if is_alike and move.new and not move.new.run and snapshot.has_generation(move.new.id):
                generation = snapshot.generation(move.new.id)
                if _follows(snapshot, generation, run):
                    head = stored(database, generation)
            if head or move.old is None:
                break
    if head is None:
        return None
    # A run that was abandoned has such an entry too, but is at a state that has not settled.
    ended = as_it_is(head, True, context, settling)
    return ended if ended.settled_at is not None or ended.generation == run.target else None
