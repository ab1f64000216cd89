"""Workers that are the threads of a Dask cluster."""

from __future__ import annotations

import pickle
import threading
import warnings
from collections import deque
from contextlib import ExitStack, suppress
from time import monotonic, sleep
from typing import TYPE_CHECKING, NamedTuple
from uuid import uuid4

from ..errors import RemoteError, WorkerWarning
from .connecting import SAME_VERSION, check_workers, connect, gate, mismatch, quiet
from .dispatch import WAIT_SECONDS, Dispatcher
from .tasks import TRIES, Message, Task, deaths, failure

if TYPE_CHECKING:
    from distributed import Future

_SURVEY_SECONDS = 0.25
_SILENCE_SECONDS = 60.0
_EMPTY_SECONDS = 2.0  # A worker that Dask restarts is back within that.


class _Sent(NamedTuple):
    number: int
    task: Task
    allowed: list[str] | None
    """The workers that may run it, if not all."""
    tries: int


class Cluster(Dispatcher):
    """Dask itself repeats the tasks of a worker that dies."""

    def __init__(self, scheduler: object, engine: str) -> None:
        super().__init__(engine)
        self._client = client = connect(scheduler)
        from distributed import Queue, as_completed

        self._owns_client, self._session, self._gate = (
            client is not scheduler,
            f"lifestore-{uuid4().hex}",
            gate(),
        )
        self._address = str(client.scheduler.address if client.scheduler else scheduler)
        self._quiet = ExitStack()
        if self._owns_client:
            self._quiet.enter_context(quiet())
        self._sent: dict[Future, _Sent] = {}
        self._finished = as_completed(loop=client.loop, with_results=True, raise_errors=False)
        self._unfit: dict[str, str] = {}
        self._closed = threading.Event()
        self._last_heard = self._last_staffed = self._last_review = monotonic()
        self._has_said_empty = False
        self._reports: deque[tuple[int, bytes]] = deque()
        self._wants_reports = self._has_lost_reports = False
        self._queue = None
        try:
            check_workers(client)
            self._queue = Queue(self._session, client)
            self._threads: dict[str, int] = client.nthreads()
        except BaseException as error:
            self.close()
            if isinstance(error, OSError):
                raise self._lost() from error
            raise
        threading.Thread(target=self._survey, daemon=True).start()

    def _survey(self) -> None:
        """On a thread, since a scheduler that hangs must not keep the caller from stopping."""
        while not self._closed.wait(_SURVEY_SECONDS):
            with suppress(Exception):
                self._threads = self._client.nthreads()
                self._last_heard = monotonic()
            if self._queue and self._wants_reports and not self._reports:
                try:
                    self._reports.extend(self._queue.get(batch=True))
                except Exception:
                    self._has_lost_reports = True

    def _fit(self) -> dict[str, int]:
        return {address: count for address, count in self._threads.items() if address not in self._unfit}

    @property
    def size(self) -> int:
        return max(1, sum(self._fit().values()))

    def _lost(self) -> RemoteError:
        return RemoteError(
            f"the Dask scheduler at {self._address} no longer answers",
            "all that was saved is intact; repeat the command once it is back",
        )

    def _submit(self, number: int, task: Task, tries: int = 0) -> None:
        has_unfit = any(address in self._threads for address in self._unfit)
        allowed = list(self._fit()) or None if has_unfit else None
        key = f"lifestore-{uuid4().hex}"
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                future = self._client.submit(
                    self._gate, self._session, key, number, *task, key=key, workers=allowed
                )
        except Exception as error:
            if self._client.status == "running":
                raise
            raise self._lost() from error
        self._sent[future] = _Sent(number, task, allowed, tries)
        self._finished.add(future)

    def _cancel(self, number: int) -> None:
        for future in [future for future, sent in self._sent.items() if sent.number == number]:
            del self._sent[future]
            future.release()

    def _review(self) -> None:
        now, fit = monotonic(), self._fit()
        if self._client.status != "running" or self._has_lost_reports:
            raise self._lost()
        if now - self._last_review < _SURVEY_SECONDS:
            return
        if now - self._last_review > _SILENCE_SECONDS / 2:  # It was this process that stood still.
            self._last_heard = now
        self._last_review = now
        if now - self._last_heard > _SILENCE_SECONDS:
            raise self._lost()
        if fit:
            self._last_staffed, self._has_said_empty = now, False
        elif now - self._last_staffed > _EMPTY_SECONDS:
            for address in self._threads.keys() & self._unfit:
                raise RemoteError(self._unfit[address], SAME_VERSION)
            if not self._has_said_empty:
                self._has_said_empty = True
                message = f"the cluster has no workers; waiting for `dask worker {self._address}`"
                warnings.warn(message, WorkerWarning, stacklevel=1)
        for future, sent in list(self._sent.items()):
            if sent.allowed and not any(address in fit for address in sent.allowed):
                del self._sent[future]
                future.release()
                self._submit(sent.number, sent.task, sent.tries)

    def _receive(self, with_reports: bool) -> tuple[int, Message] | None:
        deadline, self._wants_reports = monotonic() + WAIT_SECONDS, with_reports
        self._review()
        if self._reports:
            number, data = self._reports.popleft()
            return number, pickle.loads(data)
        while not self._finished.has_ready():
            if monotonic() > deadline:
                return None
            sleep(0.005)
        future, outcome = next(self._finished)
        if (sent := self._sent.pop(future, None)) is None:
            return None
        status = future.status
        future.release()
        if isinstance(outcome, bytes):
            return sent.number, pickle.loads(outcome)
        if outcome is True:
            return None
        if status == "error":
            error = outcome[1]
            return sent.number, deaths() if type(error).__name__ == "KilledWorker" else failure(error)
        if isinstance(outcome, tuple | list):
            self._leave_out(*outcome)
        elif outcome is not False and sent.tries + 1 >= TRIES:
            raise RemoteError("the cluster keeps cancelling the tasks", "see the scheduler's log")
        self._submit(sent.number, sent.task, sent.tries + isinstance(outcome, BaseException))
        return None

    def _leave_out(self, address: str, version: str | None) -> None:
        if address not in self._unfit:
            self._unfit[address] = mismatch(address, version)
            warnings.warn(f"{self._unfit[address]}, so it is left out", WorkerWarning, stacklevel=1)
        self._threads = {address: 0} | self._threads  # It may have joined since the last survey.
        if not self._fit():
            sleep(WAIT_SECONDS)

    def close(self) -> None:
        self._closed.set()
        for future in self._sent:
            future.release()
        self._sent.clear()
        if self._queue:
            with suppress(Exception):
                self._queue.close()
        if self._owns_client:
            with self._quiet, suppress(Exception):
                self._client.close(timeout=1)
