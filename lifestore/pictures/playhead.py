"""`REV@N` for one N after another, carrying on from the last instead of starting again."""

from bisect import bisect_left
from collections.abc import Callable
from itertools import islice

from .. import revisions
from ..encoding import new_generation
from ..engine.evolution import Evolution
from ..machine import default_memory, resources
from ..revisions import Revision
from ..storage.database import Database

_MAX_MEMORY = 1 << 30


class Ancestry:
    """A history that is read only once, and only as far back as it is asked about."""

    def __init__(self, database: Database, head: Revision) -> None:
        self._database, self._known = database, [head]

    def base(self, number: int) -> Revision:
        """The ancestor that a generation is computed from, or the import if there is none."""
        known = self._known
        with self._database.read():  # Which also keeps other threads out.
            if known[-1].generation.generation > number:
                for ancestor in islice(revisions.history(self._database, known[-1]), 1, None):
                    known.append(ancestor)
                    if ancestor.generation.generation <= number:
                        break
            back = bisect_left(known, -number, key=lambda revision: -revision.generation.generation)
            return known[min(back, len(known) - 1)]


class Playhead:
    """For one thread at a time."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._last: Revision | None = None
        self._evolution: Evolution | None = None
        self._poll: Callable[[], None] = lambda: None

    def at(self, base: Revision, number: int, poll: Callable[[], None] = lambda: None) -> Revision:
        """What `revisions.at` gives, from the base that an Ancestry names."""
        parent, last, evolution = base.generation, self._last, self._evolution
        self._last = self._evolution = None  # An evolution that is stopped half way is of no more use.
        self._poll = poll
        left = number - last.generation.generation if last and last.generation.parent == parent.id else -1
        # From less than half way, the edges that are stored for the whole jump may be worth more.
        if last is None or not 0 <= 2 * left <= number - parent.generation:
            found = revisions.at(self._database, base, number, poll)
            self._last = found if found.computed_from else None
            return found
        if evolution is None:
            limits = resources(min(default_memory(), _MAX_MEMORY))
            evolution = Evolution(last.root, parent.rule, limits, None, lambda: self._poll())
        evolution.advance(left)
        root = evolution.root()
        found = Revision(new_generation("evolve", parent.rule, root, number, parent.id, ""), root, base)
        self._last, self._evolution = found, evolution
        return found
