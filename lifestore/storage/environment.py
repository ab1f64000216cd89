"""Opening and building LMDB environments, around the ways in which LMDB crashes or keeps silent."""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import lmdb

from ..errors import StorageError
from . import files
from .files import ruined

_LOCK_FILE_BYTES = 32768
_MAP_SLACK = 32 << 20
_BUILD_BATCH = 20_000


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
    if size == 0 or (noted and size < noted[1]):
        raise ruined("its database file is cut short" if size else "its database file is empty")
    writable = os.access(database / "data.mdb", os.W_OK) and _reserve_lock_file(database)
    return _open(database, size, writable)


def check_length(environment: lmdb.Environment, database: Path) -> None:
    """For when no note of the file's size can be trusted. A healthy file may be short of its last page."""
    size = (environment.info()["last_pgno"] + 1) * environment.stat()["psize"]
    if os.stat(database / "data.mdb").st_size < size:
        from lmdb.verify import VerifyError, verify

        try:
            if not verify(str(database)):  # type: ignore[no-untyped-call]
                return
        except VerifyError:
            pass
        raise ruined("its database file is cut short")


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
            while True:
                try:
                    with environment.begin(write=True) as transaction:
                        _, added = transaction.cursor().putmulti(batch, append=True)
                    break
                except lmdb.MapFullError:
                    grow_map(environment)
            if added != len(batch):  # Appending skips keys that are out of order, and says nothing.
                raise files.damaged("its keys are out of order")
        environment.sync(True)
    files.note_commit(database, commit)
    with open(database / files.COMMITS, "rb") as note:
        os.fsync(note.fileno())
    files.sync_folder(database)
