"""What `evolve` and `resume` share: their options, the progress display, and stopping on a signal."""

from __future__ import annotations

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import click

import lifestore

from .options import DURATION, SIZE, json_option
from .output import hint, note, plural, summary, warn

F = TypeVar("F", bound=Callable[..., None])

TIME_LIMIT_STATUS = 75
_QUIET_SECONDS = 0.5  # A shorter run shows no progress, and never loads the library for it.


def run_options(command: F) -> F:
    for option in (
        json_option,
        click.option(
            "--engine",
            type=click.Choice(["auto", "9-ary", "radix-2"]),
            default="auto",
            help="The stepper. By default it is chosen by measuring; the result is the same.",
        ),
        click.option("--threads", type=int, metavar="N", help="Threads to use. Default: all the cores."),
        click.option(
            "--time-limit",
            type=DURATION,
            metavar="SECONDS",
            help="Save and stop after this long (90, 15m, 2h).",
        ),
        click.option(
            "--memory", type=SIZE, help="Memory for the engine (500M, 8G). Default: half of what there is."
        ),
    ):
        command = option(command)
    return command


class _Watcher:
    def __init__(self) -> None:
        self.signal: int | None = None
        self._display: Any = None
        self._has_warned = False

    def on_signal(self, number: int, _: object) -> None:
        self.signal = number

    def on_progress(self, progress: lifestore.Progress) -> None:
        if progress.over_memory and not self._has_warned:
            self._has_warned = True
            warn("the state alone needs more memory than --memory allows, so the run takes what it must")
        if sys.stderr.isatty() and progress.seconds > _QUIET_SECONDS:
            from .progress import RunDisplay

            self._display = self._display or RunDisplay()
            self._display.show(progress)

    def close(self) -> None:
        if self._display:
            self._display.close()


@contextmanager
def watched() -> Iterator[dict[str, Any]]:
    """Gives the arguments that tie a run to the terminal, and exits with the right status if it stops."""
    watcher = _Watcher()
    handlers = {
        number: signal.signal(number, watcher.on_signal) for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        try:
            yield {"progress": watcher.on_progress, "should_stop": lambda: watcher.signal is not None}
        finally:
            watcher.close()
            for number, handler in handlers.items():
                signal.signal(number, handler)
    except lifestore.StoppedError as stop:
        note(stop.message)
        hint(stop.hint or "")
        raise click.exceptions.Exit(
            TIME_LIMIT_STATUS if watcher.signal is None else 128 + watcher.signal
        ) from None


def print_result(name: str, result: lifestore.Evolved) -> None:
    print(summary(name, result))
    if result.settled_at is not None:
        print(f"settled at generation {result.settled_at:,}")
    print(f"{plural(result.edges_reused, 'edge')} reused, {result.edges_saved:,} saved")
