"""Reaching a Dask scheduler, and telling whether its workers can be used."""

from __future__ import annotations

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from .. import __version__
from ..errors import InputError, LifestoreError, RemoteError, excerpt

if TYPE_CHECKING:
    from distributed import Client

T = TypeVar("T")

_CONNECT_SECONDS = 3
_PYTHON = "{}.{}".format(*sys.version_info)
SAME_VERSION = f"install lifestore {__version__} under Python {_PYTHON} on every worker, and restart them"


def _within(seconds: float, work: Callable[[], T]) -> T:
    """Or TimeoutError. Dask's own timeouts do not cover a peer that accepts and then says nothing."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result(seconds)


def connect(scheduler: object) -> Client:
    """A new client for an address, or else the one that is given."""
    try:
        from distributed import Client
    except ImportError:
        raise LifestoreError(
            "a cluster needs Dask, which is not installed",
            "install it with `pip install distributed`, which is lifestore's `cluster` extra",
        ) from None
    if isinstance(scheduler, Client):
        if scheduler.asynchronous or scheduler.status != "running":
            raise InputError(
                "the Dask client is closed or asynchronous", "pass a `Client(address)` that is open"
            )
        return scheduler
    form = "give an address such as tcp://10.0.0.1:8786, or in Python a distributed.Client"
    if not isinstance(scheduler, str):
        raise InputError(f"a scheduler cannot be a {type(scheduler).__name__}", form)
    host, _, port = scheduler.rpartition("://")[2].rstrip("/").rpartition(":")
    if not (host and port.isascii() and port.isdigit() and len(port) < 6 and 0 < int(port) < 65536):
        raise InputError(f"{excerpt(scheduler)} is not the address of a scheduler", form)
    try:
        opening = partial(Client, scheduler.rstrip("/"), timeout=_CONNECT_SECONDS, set_as_default=False)
        return _within(_CONNECT_SECONDS + 2, opening)
    except (ValueError, TypeError) as error:
        raise InputError(f"cannot use the scheduler {excerpt(scheduler)}: {error}", form) from error
    except Exception as error:
        raise RemoteError(
            f"no Dask scheduler answers at {excerpt(scheduler)}",
            "check that `dask scheduler` is running, and use its tcp:// address, not the dashboard's",
        ) from error


def mismatch(address: str, version: str | None) -> str:
    has = f"lifestore {excerpt(version)}" if version else "no lifestore that can run tasks"
    return f"the worker {address} has {has}, and this is {__version__}"


def _probe() -> Callable[[], str | None]:
    """Like the gate, it is pickled whole, so that it runs where lifestore is missing."""
    wanted = __version__

    def lifestore_version() -> str | None:
        try:
            from lifestore import __version__ as version

            if version == wanted:
                import lifestore.workers.hosting  # noqa: F401
        except ImportError:
            return None
        return str(version)

    return lifestore_version


def check_workers(client: Client) -> None:
    """A worker that hangs is not waited for. If it is unfit, the gate will say so."""
    with suppress(TimeoutError):
        _within(_CONNECT_SECONDS, partial(_check_versions, client))


def _check_versions(client: Client) -> None:
    reports: Any = client.get_versions()
    for address, report in reports["workers"].items():  # First, as another Python cannot run the probe.
        if not (python := report["packages"]["python"]).startswith(_PYTHON + "."):
            raise RemoteError(
                f"the worker {address} has Python {python}, and this is {_PYTHON}", SAME_VERSION
            )
    for address, version in client.run(_probe(), on_error="ignore").items():
        if version != __version__:
            raise RemoteError(mismatch(address, version), SAME_VERSION)


def gate() -> Callable[..., Any]:
    """What Dask is given to run: a task's outcome, or the address and version of a worker that is unfit.

    It is pickled whole, so the scheduler needs no lifestore, and a worker with the wrong one can say so.
    """
    wanted, probe = __version__, _probe()

    def lifestore_task(*task: Any) -> object:
        from distributed import get_worker

        if (version := probe()) != wanted:
            return get_worker().address, version
        from lifestore.workers.hosting import host

        return host(*task)

    return lifestore_task


@contextmanager
def quiet() -> Iterator[None]:
    """Dask logs tracebacks as it loses a scheduler, which our own error says better."""

    def drop(record: logging.LogRecord) -> bool:
        return False

    handlers = list(logging.getLogger("distributed").handlers)
    for handler in handlers:
        handler.addFilter(drop)
    try:
        yield
    finally:
        for handler in handlers:
            handler.removeFilter(drop)
