"""Workers that are processes on this machine."""

import threading
from contextlib import closing, suppress
from functools import partial
from operator import contains
from queue import Empty, Full, Queue, SimpleQueue

from .dispatch import WAIT_SECONDS, Dispatcher
from .process import Process
from .tasks import Message, Task, failure


class LocalProcesses(Dispatcher):
    """A thread tends each process, so that they go on while the caller is busy with a result."""

    def __init__(self, count: int, memory: int, engine: str) -> None:
        super().__init__(engine)
        self._count, self._memory = count, memory // count
        self._tasks: SimpleQueue[tuple[int, Task] | None] = SimpleQueue()
        self._messages: Queue[tuple[int, Message]] = Queue(2 * count)
        self._wanted: set[int] = set()
        self._threads: list[threading.Thread] = []

    @property
    def size(self) -> int:
        return self._count

    def _post(self, number: int, message: Message) -> None:
        while number in self._wanted:
            with suppress(Full):
                return self._messages.put((number, message), timeout=WAIT_SECONDS)

    def _tend(self) -> None:
        with closing(Process()) as process:
            for number, task in iter(self._tasks.get, None):
                try:
                    for message in process.run(task, self._memory, partial(contains, self._wanted, number)):
                        self._post(number, message)
                except Exception as error:
                    process.close()
                    self._post(number, failure(error))
                self._wanted.discard(number)

    def _submit(self, number: int, task: Task) -> None:
        self._wanted.add(number)
        self._tasks.put((number, task))
        if len(self._threads) < min(self._count, len(self._wanted)):
            thread = threading.Thread(target=self._tend, daemon=True)
            thread.start()
            self._threads.append(thread)

    def _cancel(self, number: int) -> None:
        self._wanted.discard(number)

    def _receive(self, with_reports: bool) -> tuple[int, Message] | None:
        try:
            return self._messages.get(timeout=WAIT_SECONDS)
        except Empty:
            return None

    def close(self) -> None:
        self._wanted.clear()
        for _ in range(self._count):
            self._tasks.put(None)
        for thread in self._threads:
            thread.join()
