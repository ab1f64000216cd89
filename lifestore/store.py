"""The store as its users see it. Each method hands on to the module that has the job."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Self, final

from .errors import InputError
from .history import refs
from .history.lineage import Lineage
from .history.revisions import pattern_of, resolve
from .model import Generation
from .storage import files, folders
from .storage.database import Database
from .storage.handle import PathLike, StoreHandle, database_of
from .tree.limits import check_limit

if TYPE_CHECKING:
    from .diff import Diff
    from .engine.context import Context
    from .history.refs import ReflogEntry
    from .model import Progress
    from .pattern import Pattern, Region
    from .rules import Rule
    from .runs.reports import Evolved, RunStatus
    from .runs.settling import Settling
    from .tree.node import Node
    from .upkeep.fsck import FsckReport
    from .upkeep.gc import GcReport
    from .upkeep.stats import Stats


@final
class Store(StoreHandle):
    """A folder of evolutions. Get one from `init`, `open` or `find`, and close it or use `with`.

    A `revision` is a ref, an id or its start, `REV~N` for N parents back, or `REV@N` for generation N.
    Threads may share a store, and processes may share its folder. Do not carry it across a fork.
    """

    @classmethod
    def init(cls, path: PathLike = ".") -> Self:
        """Makes a new store, `.lifestore`, in this folder."""
        folder = Path(path)
        folder = folder if folder.name == files.FOLDER else folder / files.FOLDER
        folders.create(folder)
        return cls(folder)

    @classmethod
    def open(cls, path: PathLike = ".") -> Self:
        """Opens the store that this folder is or holds."""
        return cls(path)

    @classmethod
    def find(cls, start: PathLike = ".") -> Self:
        """Opens the nearest store in this folder or above it."""
        return cls(files.discover(Path(start).resolve()))

    @property
    def _database(self) -> Database:
        return database_of(self)

    def __repr__(self) -> str:
        return f"Store({str(self.path)!r})"

    # Reading

    def show(self, revision: str) -> Generation:
        return resolve(self._database, revision).generation

    def log(self, revision: str, limit: int | None = None) -> list[Generation]:
        """A revision and its ancestors, newest first."""
        return Lineage(self._database, resolve(self._database, revision)).generations(_count(limit))

    def pattern(self, revision: str) -> Pattern:
        """A revision's cells. They load as they are needed, so use them while the store is open."""
        return pattern_of(self._database, resolve(self._database, revision))

    def diff(self, before: str, after: str, *, ignore_translation: bool = False) -> Diff:
        """With `ignore_translation`, `before` is first moved to where it is most like `after`."""
        from .diff import compare

        patterns = self.pattern(before), self.pattern(after)
        with self._database.read():
            return compare(*patterns, ignore_translation=ignore_translation)

    def export(
        self,
        revision: str,
        target: PathLike | IO[bytes] | IO[str],
        format: str | None = None,
        region: Region | None = None,
    ) -> None:
        """Writes a revision, or a region of it, as `Pattern.write` does."""
        pattern = self.pattern(revision)
        (pattern if region is None else pattern.crop(region)).write(target, format)

    # Adding generations

    def import_pattern(
        self,
        source: Pattern | PathLike | bytes | IO[bytes],
        ref: str | None = None,
        rule: str | Rule | None = None,
        message: str | None = None,
        *,
        keep_states: bool = False,
        rule_folders: Iterable[PathLike] = (),
    ) -> Generation:
        """Makes a new ref of a pattern, or of anything that `Pattern.read` takes.

        By default the ref is named after the file, and the message is its comments.
        """
        from .history.imports import import_source

        return import_source(self._database, source, ref, rule, message, keep_states, rule_folders)

    def import_patterns(self, patterns: Mapping[str, Pattern]) -> dict[str, Generation]:
        """Makes a new ref of each pattern: all or none, and one `undo` takes them back."""
        from .history.imports import import_patterns

        return import_patterns(self._database, patterns)

    @staticmethod
    def default_ref(source: PathLike) -> str:
        """The name that an import of this file, built-in pattern or apgcode gets unless it is given one."""
        from .history.imports import default_ref

        return default_ref(source)

    def edit(
        self, ref: str, change: Callable[[Pattern], Pattern], message: str = "", new_ref: str | None = None
    ) -> Generation:
        """Adds what `change`, an `Edit` or a function, makes of a ref's pattern.

        With `new_ref`, it branches from any revision.
        """
        from .history.edits import add_edit

        return add_edit(self._database, ref, change, message, new_ref)

    # Runs

    def evolve(
        self,
        ref: str,
        *,
        to: int | None = None,
        steps: int | None = None,
        every: int | None = None,
        until_stable: bool = False,
        new_ref: str | None = None,
        message: str = "",
        memory: int | None = None,
        threads: int | None = None,
        engine: str = "auto",
        time_limit: float | None = None,
        progress: Callable[[Progress], None] | None = None,
        should_stop: Callable[[], bool] | None = None,
    ) -> Evolved:
        """Advances a ref, or with `new_ref` starts a new ref from any revision.

        With no target it finishes the ref's unfinished run, or else leaps from generation g to 3g+9.
        At `time_limit` seconds, or once `should_stop()`, it saves and raises StoppedError. Ctrl-C saves too.
        """
        from .engine.context import new_context
        from .runs import commands

        request = commands.Request(to, steps, every, until_stable, message)
        context = new_context(memory, threads, engine, time_limit, progress, should_stop)
        return commands.evolve(self._database, ref, new_ref, request, context, _settling)

    def resume(
        self,
        ref: str,
        *,
        memory: int | None = None,
        threads: int | None = None,
        engine: str = "auto",
        time_limit: float | None = None,
        progress: Callable[[Progress], None] | None = None,
        should_stop: Callable[[], bool] | None = None,
    ) -> Evolved:
        """Finishes a ref's unfinished run."""
        from .engine.context import new_context
        from .runs import commands

        context = new_context(memory, threads, engine, time_limit, progress, should_stop)
        return commands.resume(self._database, ref, context, _settling)

    def abandon(self, ref: str) -> Generation:
        """Gives up a ref's unfinished run. The ref stays at its last checkpoint."""
        from .runs.commands import abandon

        return abandon(self._database, ref)

    def runs(self) -> list[RunStatus]:
        from .runs.commands import status

        return status(self._database)

    # Refs

    def refs(self, tracking: bool = False) -> dict[str, Generation]:
        """The local refs by name, or those that follow remotes."""
        with self._database.read() as snapshot:
            return {name: snapshot.generation(ref.id) for name, ref in snapshot.refs(tracking).items()}

    def set_ref(self, name: str, revision: str) -> Generation:
        """Makes a ref, or moves it."""
        from .history.commits import set_ref

        return set_ref(self._database, name, revision)

    def rename_ref(self, old: str, new: str) -> None:
        self._database.write(lambda transaction: refs.rename(transaction, old, new))

    def delete_ref(self, *names: str) -> None:
        self._database.write(lambda transaction: refs.delete(transaction, names))

    def reflog(self, ref: str | None = None, limit: int | None = None) -> list[ReflogEntry]:
        """The moves of one ref or of all, newest first."""
        with self._database.read() as snapshot:
            moves = (move for move in snapshot.moves() if ref in (None, move.name))
            return [refs.entry_of(move) for move in islice(moves, _count(limit))]

    def undo(self, ref: str | None = None, entry: int | None = None) -> list[ReflogEntry]:
        """Takes back the last command that is not yet undone, or a ref's last move, or one reflog entry.

        Gives the moves that this made.
        """
        return self._database.write(lambda transaction: refs.undo(transaction, ref, entry))

    # Upkeep

    def gc(
        self, *, dry_run: bool = False, expire_reflog: float | None = None, max_edges_size: int | None = None
    ) -> GcReport:
        """Drops what nothing reaches, the reflog past an age in seconds, and edges past a size in bytes."""
        from .upkeep.gc import collect

        if expire_reflog is not None and not expire_reflog >= 0:
            raise InputError("the reflog's age cannot be negative", "0 expires all of it")
        return collect(self._database, dry_run, expire_reflog, _count(max_edges_size))

    def fsck(
        self,
        revision: str | None = None,
        *,
        recompute: bool = False,
        sample: int | None = None,
        repair: bool = False,
        discard_damaged: bool = False,
    ) -> FsckReport:
        """Checks everything. Only `repair` writes, and it keeps the damaged database until `discard_damaged`.

        `recompute` also computes edges and generations afresh: all, or a `sample` of so many, or
        the generations in a `revision`'s history. Either of those two implies it.
        """
        from .upkeep.fsck import check

        recompute = recompute or revision is not None or sample is not None
        return check(self._database, recompute, revision, _count(sample), repair, discard_damaged)

    def stats(self) -> Stats:
        from .upkeep.stats import measure

        return measure(self._database)

    def settings(self) -> dict[str, int]:
        """`max_edges_size` in bytes, and `reflog_expiry` in seconds."""
        from .storage.settings import DEFAULTS, read_settings

        return {
            name: value for name, value in read_settings(self._database.folder).items() if name in DEFAULTS
        }

    def configure(self, *, max_edges_size: int | None = None, reflog_expiry: int | None = None) -> None:
        from .storage.settings import change_settings

        given = {"max_edges_size": _count(max_edges_size), "reflog_expiry": _count(reflog_expiry)}
        changes = {name: value for name, value in given.items() if value is not None}
        change_settings(self._database.folder, lambda settings: settings.update(changes))


def _count(value: int | None) -> int | None:
    if value is not None and check_limit(value, "a count or size") < 0:
        raise InputError(f"a count or size cannot be {value:,}", "give zero or more")
    return value if value is None else min(value, 2**62)


def _settling(root: Node, rule: Rule, context: Context) -> Settling:
    from .analysis.settling import settling_of

    return settling_of(root, rule, context)
