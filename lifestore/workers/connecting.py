"""Reaching a Dask scheduler, and telling whether its workers can be used."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .. import __version__
from ..errors import InputError, LifestoreError, RemoteError, excerpt

if TYPE_CHECKING:
    from distributed import Client

_CONNECT_SECONDS = 3
_PYTHON = "{}.{}".format(*sys.version_info)
SAME_VERSION = f"install lifestore {__version__} under Python {_PYTHON} on every worker, and restart them"


def connect(scheduler: object) -> Client:
    """A new client for an address, or else the one that is given."""
    try:
        from distributed import Client
    except ImportError:
        raise LifestoreError(
            "a cluster needs Dask, which is not installed", "pip install 'lifestore[cluster]'"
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
        return Client(scheduler.rstrip("/"), timeout=_CONNECT_SECONDS, set_as_default=False)
    except (ValueError, TypeError) as error:
        raise InputError(f"cannot use the scheduler {excerpt(scheduler)}: {error}", form) from error
    except Exception as error:
        raise RemoteError(
            f"no Dask scheduler answers at {excerpt(scheduler)}",
            "check that `dask scheduler` is running, and use the address that it printed",
        ) from error


def mismatch(address: str, version: str | None) -> str:
    has = f"lifestore {excerpt(version)}" if version else "no lifestore that can run tasks"
    return f"the worker {address} has {has}, and this is {__version__}"


def check_workers(client: Client) -> None:
    reports: Any = client.get_versions(packages=["lifestore"])
    for address, report in reports["workers"].items():
        python, version = report["packages"]["python"], report["packages"].get("lifestore")
        if not python.startswith(_PYTHON + "."):
            raise RemoteError(
                f"the worker {address} has Python {python}, and this is {_PYTHON}", SAME_VERSION
            )
        if version != __version__:
            raise RemoteError(mismatch(address, version), SAME_VERSION)


def gate() -> Callable[..., Any]:
    """What Dask is given to run: a task's outcome, or the address and version of a worker that is unfit.

    It is pickled whole, so the scheduler needs no lifestore, and a worker with the wrong one can say so.
    """

    def lifestore_task(wanted: str, *task: Any) -> object:
        from distributed import get_worker

        try:
            from lifestore import __version__ as version

            if version != wanted:
                return get_worker().address, str(version)
            from lifestore.workers.hosting import host
        except ImportError:
            return get_worker().address, None
        return host(*task)

    return lifestore_task
