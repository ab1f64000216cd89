"""What all kinds of workers offer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from ..engine.context import computing
from ..errors import StoppedError

T = TypeVar("T")
R = TypeVar("R")
Poll = Callable[[], None]


class Pool(ABC):
    @property
    @abstractmethod
    def size(self) -> int:
        """How many tasks it can work on at once, just now. At least 1."""

    @abstractmethod
    def outcomes(
        self, function: Callable[[T], Any], items: Iterable[T], poll: Poll
    ) -> Iterator[tuple[T, Any, BaseException | None]]:
        """As `each`, but gives an item, its result and its error, and goes on after an error."""

    def each(self, function: Callable[[T], R], items: Iterable[T], poll: Poll) -> Iterator[tuple[T, R]]:
        """Each item with its result, exactly once, as they finish. A task's error is raised here.

        Items are drawn only as room comes free. `poll` is called many times a second, and may raise.
        A task runs inside `computing`, with one thread and its share of the memory.
        """
        for item, result, error in self.outcomes(function, items, poll):
            if error is not None:
                raise error
            yield item, result

    @abstractmethod
    def close(self) -> None: ...


class OwnProcess(Pool):
    """One task at a time, with nothing pickled. `poll` is called whenever a task's own context is polled."""

    def __init__(self, memory: int) -> None:
        self._memory = memory

    @property
    def size(self) -> int:
        return 1

    def outcomes(
        self, function: Callable[[T], Any], items: Iterable[T], poll: Poll
    ) -> Iterator[tuple[T, Any, BaseException | None]]:
        stops: list[BaseException] = []

        def should_stop() -> bool:
            try:
                poll()
            except StoppedError as stop:
                stops.append(stop)
            return bool(stops)

        for item in items:
            poll()
            result, error = None, None
            try:
                with computing(
                    memory=self._memory, threads=1, progress=lambda _: None, should_stop=should_stop
                ):
                    result = function(item)
            except Exception as failure:
                if stops:
                    raise stops[0] from None
                error = failure
            yield item, result, error

    def close(self) -> None:
        pass
