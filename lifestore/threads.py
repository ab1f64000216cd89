"""Running work that lets go of the GIL side by side."""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

T = TypeVar("T")

_MOST_FOR_FILES = 8


def run_together(
    loops: Sequence[Callable[[], None]], on_start: Callable[[int], None] = lambda _: None
) -> None:
    """Runs the first loop on this thread, and each other on its own, as far as the system has threads.

    `on_start` is told how many run, before the first does.
    """
    helpers: list[threading.Thread] = []
    try:
        for loop in loops[1:]:
            helpers.append(threading.Thread(target=loop))
            helpers[-1].start()
    except RuntimeError:
        helpers.pop()
    finally:
        try:
            on_start(1 + len(helpers))
            loops[0]()
        finally:
            for helper in helpers:
                helper.join()


def in_threads(
    work: Callable[[Any], T], items: Sequence[Any], threads: int, poll: Callable[[], None]
) -> list[T]:
    """What `work` makes of each item. After a failure in it, or in `poll`, no more are begun."""
    places, results = iter(range(len(items))), {}
    failures: list[BaseException] = []

    def loop(after_each: Callable[[], None]) -> None:
        try:
            while not failures and (place := next(places, None)) is not None:
                results[place] = work(items[place])
                after_each()
        except BaseException as error:
            failures.append(error)

    helpers = min(threads, len(items), _MOST_FOR_FILES) - 1
    run_together([partial(loop, poll), *[partial(loop, lambda: None)] * helpers])
    if failures:
        raise failures[0]
    return [results[place] for place in range(len(items))]
