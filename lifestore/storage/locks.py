"""Locks between processes. They are flocks, so none outlives its process."""

import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from blake3 import blake3

from ..errors import ConflictError
from .files import file_errors

_RETRY_SECONDS = 0.005
_PROBE_SECONDS = 0.25  # Longer than `is_held` keeps a lock.


def _try_lock(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def hold(folder: Path, name: str, waiting: Callable[[], None]) -> Iterator[None]:
    """Polls instead of blocking, so that Ctrl-C works and `waiting` can give up by raising."""
    with file_errors(folder):
        descriptor = os.open(folder / "locks" / name, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        while not _try_lock(descriptor, fcntl.LOCK_EX):
            waiting()
            time.sleep(_RETRY_SECONDS)
        yield
    finally:
        os.close(descriptor)


def is_held(folder: Path, name: str) -> bool:
    try:
        descriptor = os.open(folder / "locks" / name, os.O_RDONLY)
    except OSError:
        return False
    try:
        return not _try_lock(descriptor, fcntl.LOCK_SH)
    finally:
        os.close(descriptor)


def _run_lock(ref: str) -> str:
    return "run-" + blake3(ref.encode()).hexdigest(16)


@contextmanager
def hold_run(folder: Path, ref: str) -> Iterator[None]:
    """Marks this process as the one that works on a ref's run."""
    deadline = time.monotonic() + _PROBE_SECONDS

    def give_up() -> None:
        if time.monotonic() > deadline:
            raise ConflictError(
                f"ref {ref!r} is being evolved by a run that is still alive",
                "wait for it or stop it; `lifestore status` lists the runs",
            )

    with hold(folder, _run_lock(ref), give_up):
        yield


def is_running(folder: Path, ref: str) -> bool:
    return is_held(folder, _run_lock(ref))


def leave_hint(folder: Path, ref: str, hint: str) -> None:
    """A word for whoever resumes this ref's run on this machine. Losing it loses only time."""
    with suppress(OSError):
        (folder / "locks" / _run_lock(ref)).write_text(hint)


def read_hint(folder: Path, ref: str) -> str:
    with suppress(OSError, ValueError):
        return (folder / "locks" / _run_lock(ref)).read_text()
    return ""
