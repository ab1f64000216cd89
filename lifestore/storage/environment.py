"""Opening and building LMDB environments, around the ways in which LMDB crashes or keeps silent."""

import errno
import mmap
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

import lmdb

from ..errors import StorageError
from . import files, locks, pages
from .files import ruined

_LOCK_FILE_BYTES = 32768
_MAP_SLACK = 32 << 20
_BUILD_BATCH = 20_000
_PAGE_CHECKS = 5
ALWAYS_CHECKED_BYTES = 16 << 20


@contextmanager
def lmdb_errors(folder: Path) -> Iterator[None]:
    with files.file_errors(folder):
        try:
            yield
        except lmdb.Error as error:
            code = getattr(error, "code", 0)
            if code in (*files.FULL_DISK, errno.EIO):  # LMDB reports a short write as EIO.
                raise files.disk_full() from error
            if isinstance(error, lmdb.ReadonlyError) or code == errno.EROFS:
                raise files.read_only(folder) from error
            if isinstance(error, lmdb.MemoryError | lmdb.ReadersFullError | lmdb.LockError):
                raise StorageError(
                    f"cannot use the store's database: {error}", "check the limits on memory and processes"
                ) from error
            raise files.damaged(f"its database is unreadable ({error})") from error


def _reserve_lock_file(database: Path) -> bool:
    """LMDB maps its lock file, which is a SIGBUS if the disk then has no room for it."""
    try:
        descriptor = os.open(database / "lock.mdb", os.O_RDWR | os.O_CREAT, 0o666)
    except OSError:
        return False
    try:
        if hasattr(os, "posix_fallocate"):
            os.posix_fallocate(descriptor, 0, _LOCK_FILE_BYTES)
        elif os.fstat(descriptor).st_size == 0:
            os.write(descriptor, bytes(_LOCK_FILE_BYTES))
    except OSError as error:
        return error.errno not in files.FULL_DISK
    finally:
        os.close(descriptor)
    return True


def _open(database: Path, size: int, writable: bool, sync: bool = True) -> lmdb.Environment:
    return lmdb.open(
        str(database),
        map_size=size + size // 4 + _MAP_SLACK,
        readonly=not writable,
        lock=writable,
        sync=sync,
        create=False,
        mode=0o666,
        lib_version=0,
    )


def open_environment(database: Path) -> lmdb.Environment:
    """Read-only if the folder is. Raises FileNotFoundError if there is no database."""
    noted = files.noted_commit(database)
    size = os.stat(database / "data.mdb").st_size
    if size == 0 or (noted and size < noted.size):
        raise ruined("its database file is cut short" if size else "its database file is empty")
    writable = os.access(database / "data.mdb", os.W_OK) and _reserve_lock_file(database)
    try:
        return _open(database, size, writable)
    except lmdb.MemoryError:
        if has_sound_pages(database):
            raise
        raise files.unsound_pages() from None


@contextmanager
def _mapped(database: Path) -> Iterator[mmap.mmap]:
    try:
        with open(database / "data.mdb", "rb") as file:
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except (FileNotFoundError, ValueError):
        raise ruined("its database file is missing or empty") from None
    with mapped:
        yield mapped


def has_sound_pages(database: Path) -> bool:
    """The caller's read transaction keeps writers from reusing the pages meanwhile."""
    for _ in range(_PAGE_CHECKS):
        with _mapped(database) as file:
            meta = pages.newest_meta(file)
            if pages.read_pages(file, meta):
                return True
            if pages.newest_meta(file) == meta and file.size() == len(file):  # Or a commit got in the way.
                break
    return False


def is_worth_checking(database: Path) -> bool:
    """A large file is checked only once something other than lifestore has written to it."""
    noted, status = files.noted_commit(database), os.stat(database / "data.mdb")
    if status.st_size <= ALWAYS_CHECKED_BYTES or noted is None:
        return True
    is_foreign = noted.modified != status.st_mtime_ns and os.access(database, os.W_OK)
    return (
        is_foreign and not locks.is_held(database.parent, "write") and files.noted_commit(database) == noted
    )


def note_as_checked(database: Path) -> None:
    """So that a large store is not checked again and again after a copy or a kill."""

    def busy() -> None:
        raise BlockingIOError

    with suppress(OSError, StorageError):
        if os.stat(database / "data.mdb").st_size > ALWAYS_CHECKED_BYTES:
            with locks.hold(database.parent, "write", busy):
                if noted := files.noted_commit(database):
                    files.note_commit(database, noted.commit)


def _put_all(environment: lmdb.Environment, batch: list[tuple[bytes, bytes]], append: bool) -> int:
    while True:
        try:
            with environment.begin(write=True) as transaction:
                return transaction.cursor().putmulti(batch, append=append)[1]
        except lmdb.MapFullError:
            grow_map(environment)


def copy_records(database: Path, target: Path) -> lmdb.Environment:
    """A scratch database of all the records that can be got out of a damaged one."""
    copy = _open(target, 0, writable=True, sync=False)
    batch: list[tuple[bytes, bytes]] = []

    def keep(key: bytes, record: bytes) -> None:
        batch.append((key, record))
        if len(batch) == _BUILD_BATCH:
            _put_all(copy, batch, append=False)
            batch.clear()

    with _mapped(database) as file:
        pages.read_pages(file, pages.newest_meta(file), keep)
    _put_all(copy, batch, append=False)
    return copy


def grow_map(environment: lmdb.Environment) -> None:
    size = environment.info()["map_size"]
    environment.set_mapsize(size + size // 2)


def build(database: Path, items: Iterable[tuple[bytes, bytes]], commit: int) -> None:
    """Makes a new, durable database with full pages, from items in key order."""
    database.mkdir()
    if not _reserve_lock_file(database):
        raise files.disk_full()
    remaining = iter(items)
    with _open(database, 0, writable=True, sync=False) as environment:
        while batch := list(islice(remaining, _BUILD_BATCH)):
            # Appending skips keys that are out of order, and says nothing.
            if _put_all(environment, batch, append=True) != len(batch):
                raise files.damaged("its keys are out of order")
        environment.sync(True)
    files.note_commit(database, commit)
    with open(database / files.COMMITS, "rb") as note:
        os.fsync(note.fileno())
    files.sync_folder(database)
