"""Keeping workers in other processes busy, with a bounded amount of work in flight."""

import pickle
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import Any

from .pool import Poll, Pool, T
from .tasks import Task, pickled

WAIT_SECONDS = 0.05
_IN_FLIGHT = 2  # for each worker: one task to work on, and one that is ready


class Dispatcher(Pool):
    """One `outcomes` at a time."""

    def __init__(self, engine: str) -> None:
        self._engine, self._numbers = engine, count()

    @abstractmethod
    def _submit(self, number: int, task: Task) -> None: ...

    @abstractmethod
    def _receive(self) -> tuple[int, bytes] | None:
        """A task's number and outcome, if one comes within WAIT_SECONDS."""

    def outcomes(
        self, function: Callable[[T], Any], items: Iterable[T], poll: Poll
    ) -> Iterator[tuple[T, Any, BaseException | None]]:
        code, rest = pickled(function, "the function"), iter(items)
        in_flight: dict[int, T] = {}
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
            received = self._receive()
            if received and received[0] in in_flight:
                result, error = pickle.loads(received[1])
                yield in_flight.pop(received[0]), result, error
