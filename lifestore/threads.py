"""Running compiled loops side by side, for the length of a slice."""

import threading
from collections.abc import Callable, Sequence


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
        on_start(1 + len(helpers))
        loops[0]()
        for helper in helpers:
            helper.join()
