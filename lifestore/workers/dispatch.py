"""Keeping workers in other processes busy, with a bounded amount of work in flight."""

import pickle
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import Any

from .pool import Poll, Pool, Restarted, T
from .tasks import Message, Task, pickled

WAIT_SECONDS = 0.05
_IN_FLIGHT = 2  # for each worker: one task to work on, and one that is ready


class Dispatcher(Pool):
    """One `outcomes` at a time."""

    def __init__(self, engine: str) -> None:
        self._engine, self._numbers = engine, count()

    @abstractmethod
    def _submit(self, number: int, task: Task) -> None: ...

    @abstractmethod
    def _cancel(self, number: int) -> None: ...

    @abstractmethod
    def _receive(self, with_reports: bool) -> tuple[int, Message] | None:
        """A task's number and its next message, if one comes within WAIT_SECONDS."""

    def outcomes(
        self,
        function: Callable[[T], Any],
        items: Iterable[T],
        poll: Poll,
        on_report: Callable[[T, Any], None] | None = None,
    ) -> Iterator[tuple[T, Any, BaseException | None]]:
        code, rest = pickled(function, "the function"), iter(items)
        in_flight: dict[int, T] = {}
        expected: dict[int, tuple[str, int]] = {}
        try:
            while True:
                poll()
                if len(in_flight) < _IN_FLIGHT * self.size:
                    for item in rest:
                        in_flight[number := next(self._numbers)] = item
                        self._submit(number, Task(code, pickled(item, "an item"), self._engine))
                        if len(in_flight) >= _IN_FLIGHT * self.size:
                            break
                        poll()
                if not in_flight:
                    return
                received = self._receive(on_report is not None)
                if received is None or received[0] not in in_flight:
                    continue
                number, (data, is_last, attempt, place) = received
                if expected.pop(number, (attempt, 0)) != (attempt, place):
                    self._cancel(number)
                    yield in_flight.pop(number), None, Restarted("a worker was lost in the middle of a task")
                elif is_last:
                    result, error = pickle.loads(data)
                    yield in_flight.pop(number), result, error
                elif on_report:
                    expected[number] = attempt, place + 1
                    on_report(in_flight[number], pickle.loads(data))
        finally:
            for number in in_flight:
                self._cancel(number)
