"""LMDB's own lock file, and the two cases that LMDB does not cover.

A *guest* is a reader that may not write the file, so writers would reuse the pages that it is reading.
And on macOS the file names two semaphores, which a killed process leaves taken.
"""

import fcntl
import os
import struct
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from . import files, locks

_FILE_BYTES = 32768
_SLOT_BYTES = 64
_READER_SEMAPHORE, _LAST_TRANSACTION, _WRITER_SEMAPHORE = 8, 40, 64  # Offsets, where there are semaphores.
_NAME_BYTES = 32
_ABANDONED_SECONDS = 0.5


class _Semaphore:
    def __init__(self, name: bytes) -> None:
        import ctypes

        self._libc = ctypes.CDLL(None, use_errno=True)
        self._libc.sem_open.restype = ctypes.c_void_p
        self._handle = ctypes.c_void_p(self._libc.sem_open(name, 0))
        if self._handle.value in (None, ctypes.c_void_p(-1).value):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), "the database's semaphore")

    def free(self) -> bool:
        """Leaves it free, and says whether it had been abandoned. The caller keeps live users out."""
        deadline = time.monotonic() + _ABANDONED_SECONDS  # Release 1.0 takes it without asking.
        while (is_taken := self._libc.sem_trywait(self._handle) != 0) and time.monotonic() < deadline:
            time.sleep(0.005)
        self._libc.sem_post(self._handle)
        return bool(is_taken)

    def close(self) -> None:
        self._libc.sem_close(self._handle)


class LockFile:
    """Open it before LMDB does and close it after: closing any descriptor drops LMDB's own locks on it."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._semaphores: list[_Semaphore] = []

    @classmethod
    def reserve(cls, database: Path) -> "LockFile | None":
        """None if it cannot be written. LMDB maps it, which is a SIGBUS if the disk then has no room."""
        try:
            descriptor = os.open(database / "lock.mdb", os.O_RDWR | os.O_CREAT, 0o666)
        except OSError as error:
            if error.errno in (*files.FULL_DISK, *files.NOT_ALLOWED):
                return None
            raise
        try:
            if hasattr(os, "posix_fallocate"):
                os.posix_fallocate(descriptor, 0, _FILE_BYTES)
            elif os.fstat(descriptor).st_size == 0:
                os.write(descriptor, bytes(_FILE_BYTES))
        except OSError as error:
            if error.errno in files.FULL_DISK:
                os.close(descriptor)
                return None
        return cls(descriptor)

    def find_semaphores(self) -> None:
        """Once LMDB has opened the file."""
        names = [os.pread(self._descriptor, _NAME_BYTES, at) for at in (_READER_SEMAPHORE, _WRITER_SEMAPHORE)]
        if all(name.startswith(b"/MDB") for name in names):
            self._semaphores = [_Semaphore(name.partition(b"\0")[0]) for name in names]

    def close(self) -> None:
        for semaphore in self._semaphores:
            semaphore.close()
        os.close(self._descriptor)

    @property
    def has_semaphores(self) -> bool:
        return bool(self._semaphores)

    @contextmanager
    def reader_table(self, database: Path) -> Iterator[None]:
        """For a call that may take a reader's slot, or clear some."""
        if not self._semaphores:
            yield
            return
        descriptor = os.open(database, os.O_RDONLY)
        try:
            locks.wait_for_lock(descriptor, fcntl.LOCK_EX)
            self._semaphores[0].free()
            yield
        finally:
            os.close(descriptor)

    def free_writer(self, last_transaction: int) -> None:
        """Under the store's write lock. A killed writer may have committed without saying so here."""
        if self._semaphores and self._semaphores[1].free():
            os.pwrite(self._descriptor, struct.pack("<Q", last_transaction), _LAST_TRANSACTION)

    def hold_all_pages(self, transaction: int) -> bool:
        """Backdates this process's open read transaction, so that no page is reused while it lasts."""
        table, slot = os.pread(self._descriptor, _FILE_BYTES, 0), struct.pack("<Qi", transaction, os.getpid())
        for at in range(2 * _SLOT_BYTES, len(table), _SLOT_BYTES):
            if table.startswith(slot, at):
                return os.pwrite(self._descriptor, struct.pack("<Q", 1), at) == 8
        return False
