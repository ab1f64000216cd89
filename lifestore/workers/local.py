"""Workers that are processes on this machine."""

import threading
from contextlib import closing
from queue import Empty, SimpleQueue

from ..errors import LifestoreError, os_hint
from .dispatch import WAIT_SECONDS, Dispatcher
from .process import Process
from .tasks import Task, failure


class LocalProcesses(Dispatcher):
    """A thread tends each process, so that they go on while the caller is busy with a result."""

    def __init__(self, count: int, memory: int, engine: str) -> None:
        super().__init__(engine)
        self._count, self._memory = count, memory // count
        self._tasks: SimpleQueue[tuple[int, Task] | None] = SimpleQueue()
        self._outcomes: SimpleQueue[tuple[int, bytes]] = SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._is_open = True

    @property
    def size(self) -> int:
        return self._count

    def _tend(self) -> None:
        with closing(Process()) as process:
            for number, task in iter(self._tasks.get, None):
                try:
                    outcome = process.run(task, self._memory, lambda: self._is_open)
                except OSError as error:
                    hint = os_hint(error, "use fewer workers")
                    outcome = failure(LifestoreError(f"cannot start a worker: {error.strerror}", hint))
                except Exception as error:
                    outcome = failure(error)
                if outcome is not None:
                    self._outcomes.put((number, outcome))

    def _submit(self, number: int, task: Task) -> None:
        self._tasks.put((number, task))
        if len(self._threads) < self._count:
            thread = threading.Thread(target=self._tend, daemon=True)
            thread.start()
            self._threads.append(thread)

    def _receive(self) -> tuple[int, bytes] | None:
        try:
            return self._outcomes.get(timeout=WAIT_SECONDS)
        except Empty:
            return None

    def close(self) -> None:
        self._is_open = False
        for _ in range(self._count):
            self._tasks.put(None)
        for thread in self._threads:
            thread.join()
