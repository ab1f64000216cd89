"""A store's database: snapshots to read, transactions to write, and the swap that gc ends with."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from operator import itemgetter
from pathlib import Path
from typing import ClassVar, TypeVar

import lmdb

from ..errors import ConflictError, DamageError, StorageError
from ..model import Generation
from ..tree.node import Node
from . import environment, files, locks
from .environment import lmdb_errors
from .records import Snapshot, State, Transaction, state_record

T = TypeVar("T")

_NODES_PER_COMMIT = 8192  # LMDB holds a page in memory for each, until the commit.
_REFS_CHECKED_UNASKED = 1000


def _remove(folder: Path) -> None:
    import shutil

    shutil.rmtree(folder, ignore_errors=True)


class Database:
    """One for each store in a process, since LMDB allows no more. Threads take turns with it."""

    _open: ClassVar[dict[tuple[int, int], "Database"]] = {}
    _registry = threading.Lock()

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._users = 0
        self._name = ""
        self._environment: lmdb.Environment | None = None
        self._snapshot: Snapshot | None = None
        self._checked_commit = -1
        self._has_sound_pages: bool | None = None
        self._turn = threading.RLock()
        self._writer: int | None = None

    @staticmethod
    def create(folder: Path) -> None:
        """Makes an empty store, which appears whole or not at all."""
        if os.path.lexists(folder):
            raise ConflictError(f"there is already a store at {folder}", "use it, or choose another folder")
        draft = folder.with_name(f"{folder.name}-new-{os.urandom(4).hex()}")
        try:
            (draft / "locks").mkdir(parents=True)
        except OSError as error:
            raise StorageError(
                f"cannot make a store in {folder.parent}: {error.strerror}", "choose another folder"
            ) from None
        try:
            with lmdb_errors(folder.parent):
                environment.build(draft / "data-1", [state_record(State())], 0)
                files.write_whole(draft / files.POINTER, b"data-1\n")
                files.write_whole(draft / files.MARKER, b"lifestore %d\n" % files.FORMAT_VERSION)
                os.rename(draft, folder)
                files.sync_folder(folder.parent)
        except BaseException:
            _remove(draft)
            raise

    @classmethod
    def open(cls, folder: Path) -> "Database":
        files.check_format(folder)
        folder = folder.resolve()
        status = os.stat(folder)
        with cls._registry:
            database = cls._open.get((status.st_dev, status.st_ino))
            if database is None or database.folder != folder:
                database = cls._open[status.st_dev, status.st_ino] = cls(folder)
            database._users += 1
        return database

    def close(self) -> None:
        with self._registry, self._turn:
            self._users -= 1
            if self._users == 0:
                self._let_go()

    def _let_go(self) -> None:
        if self._environment is not None:
            self._environment.close()
        self._environment, self._name, self._checked_commit = None, "", -1
        self._has_sound_pages = None

    def _current(self) -> lmdb.Environment:
        """The environment that the pointer names, which a gc in any process may have replaced."""
        if not self._users:
            raise StorageError("the store is closed", "use its patterns while it is open")
        while (name := files.current_database(self.folder)) != self._name:
            self._let_go()
            try:
                self._environment, self._name = environment.open_environment(self.folder / name), name
            except (FileNotFoundError, lmdb.Error) as error:
                if files.current_database(self.folder) != name:
                    continue
                if isinstance(error, FileNotFoundError):
                    raise files.ruined("its database file is missing") from None
                raise
        return self._opened

    @staticmethod
    def _begin(opened: lmdb.Environment, write: bool = False) -> "lmdb.Transaction[bytes]":
        while True:
            try:
                return opened.begin(write=write)
            except lmdb.MapResizedError:
                size = opened.info()["map_size"]
                opened.set_mapsize(0)
                if opened.info()["map_size"] <= size:
                    environment.grow_map(opened)
            except lmdb.ReadersFullError:
                if not opened.reader_check():
                    raise

    def _check_pages(self, always: bool) -> None:
        """Inside a read transaction, and before LMDB follows a pointer."""
        database = self.folder / self._name
        try:
            is_needed = always or environment.is_worth_checking(database)
            self._has_sound_pages = not is_needed or environment.has_sound_pages(database)
        except (OSError, DamageError):
            if files.current_database(self.folder) == self._name:
                raise
            return  # A gc has removed it, and has checked it first.
        if not self._has_sound_pages:
            raise files.unsound_pages()
        if is_needed and not always:
            environment.note_as_checked(database)

    def check_pages(self) -> None:
        with self.read(checked=False), files.file_errors(self.folder):
            self._check_pages(always=True)

    def _check(self, snapshot: Snapshot, commit: int, noted: files.Noted | None) -> None:
        if commit == self._checked_commit:
            return
        repair = "`lifestore fsck --repair` accepts the database as it is"
        if noted is None and files.current_database(self.folder) == self._name:
            raise files.damaged(f"its file `{files.COMMITS}` is unreadable", repair)
        if noted is not None and commit < noted.commit:
            raise files.damaged(
                f"its database has gone back from commit {noted.commit} to commit {commit}", repair
            )
        if snapshot.state().refs <= _REFS_CHECKED_UNASKED:
            snapshot.check_refs()
        self._checked_commit = commit

    @contextmanager
    def _loading_from(self, snapshot: Snapshot) -> Iterator[None]:
        self._snapshot = snapshot
        try:
            yield
        finally:
            self._snapshot = None

    @property
    def _opened(self) -> lmdb.Environment:
        assert self._environment is not None
        return self._environment

    @contextmanager
    def read(self, checked: bool = True) -> Iterator[Snapshot]:
        """A snapshot, which stored nodes load from while it lasts. Keep it short, and write only after it."""
        with self._turn:
            if self._snapshot is not None:
                yield self._snapshot
                return
            with lmdb_errors(self.folder):
                opened = self._current()
                noted = files.noted_commit(self.folder / self._name)
                transaction = self._begin(opened)
            try:
                if not self._has_sound_pages:
                    with files.file_errors(self.folder):
                        self._check_pages(always=self._has_sound_pages is False)
                snapshot = Snapshot(transaction)
                if checked:
                    self._check(snapshot, snapshot.state().commit, noted)
                with self._loading_from(snapshot):
                    yield snapshot
            except lmdb.Error:
                with lmdb_errors(self.folder):
                    raise
            finally:
                transaction.abort()

    def record(self, key: bytes) -> bytes | None:
        """A node's record. A node never changes, so a database that gc has replaced may still answer."""
        with self._turn:
            if self._snapshot is not None:
                return self._snapshot.get(key)
            try:
                if self._environment is not None and self._has_sound_pages:
                    with self._environment.begin() as transaction:
                        if (record := transaction.get(key)) is not None:
                            return record
            except lmdb.Error:
                pass  # The slow way below recovers from it or names it.
            with self.read() as snapshot:
                return snapshot.get(key)

    def node(self, level: int, digest: bytes) -> Node:
        return Node(level, digest, self.record)

    def root(self, generation: Generation) -> Node:
        return self.node(generation.level, bytes.fromhex(generation.root))

    @contextmanager
    def write_lock(self, waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Keeps out other writers and gc. Hold it from asking what is stored until that is relied on."""
        if self._writer == threading.get_ident():
            yield
            return
        with locks.hold(self.folder, "write", waiting):
            self._writer = threading.get_ident()
            try:
                yield
            finally:
                self._writer = None

    def write(self, change: Callable[[Transaction], T], nodes: Mapping[bytes, bytes] | None = None) -> T:
        """Stores node records, then commits `change`, which is run again if the map has to grow."""
        # Children sort after their parents, so from the end each commit leaves whole trees.
        items = sorted(nodes.items(), key=itemgetter(0)) if nodes else []
        with self.write_lock():
            while len(items) > _NODES_PER_COMMIT:
                self._commit(lambda _: None, items[-_NODES_PER_COMMIT:])
                del items[-_NODES_PER_COMMIT:]
            return self._commit(change, items)

    def _commit(self, change: Callable[[Transaction], T], nodes: list[tuple[bytes, bytes]]) -> T:
        with self._turn, lmdb_errors(self.folder):
            assert self._snapshot is None, "a write cannot start inside a read"
            with self.read():
                opened = self._current()
            if opened.flags()["readonly"]:
                had_no_room_to_lock = os.access(self.folder / self._name / "data.mdb", os.W_OK)
                raise files.disk_full() if had_no_room_to_lock else files.read_only(self.folder)
            opened.reader_check()
            while True:
                try:
                    with self._begin(opened, write=True) as raw, ExitStack() as stack:
                        transaction = Transaction(raw)
                        stack.enter_context(self._loading_from(transaction))
                        transaction.put_nodes(nodes)
                        result = change(transaction)
                        transaction.finish()
                    break
                except lmdb.MapFullError:
                    environment.grow_map(opened)
            self._checked_commit = transaction.state().commit
            files.note_commit(self.folder / self._name, self._checked_commit)
            return result

    def file_size(self) -> int:
        with self.read(checked=False), files.file_errors(self.folder):
            return (self._opened.info()["last_pgno"] + 1) * self._opened.stat()["psize"]

    def replace(self, items: Iterable[tuple[bytes, bytes]], commit: int) -> None:
        """Builds a new database from items in key order, and switches to it. Needs the write lock."""
        with lmdb_errors(self.folder):
            old = files.current_database(self.folder)
            new = f"data-{int(old[5:]) + 1}"
            self._remove_all_but(old)
            try:
                environment.build(self.folder / new, items, commit)
                files.sync_folder(self.folder)
                files.write_whole(self.folder / files.POINTER, f"{new}\n".encode())
            finally:
                self._remove_all_but(files.current_database(self.folder))

    def _remove_all_but(self, name: str) -> None:
        for other in self.folder.glob("data-*"):
            if other.name != name:
                _remove(other)
