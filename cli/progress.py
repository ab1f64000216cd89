"""A run's progress on the terminal."""

from datetime import timedelta

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

import lifestore

from .output import safe, size


def _brief(number: float) -> str:
    return f"{number:,.0f}" if number < 10**12 else f"{number:.3e}" if number < 10**308 else "over 1e+308"


class RunDisplay:
    def __init__(self) -> None:
        self._live = Live(
            console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False
        )
        self._live.start()

    def show(self, progress: lifestore.Progress) -> None:
        top = Table.grid(padding=(0, 1))
        top.add_row(
            Text(safe(progress.ref), "green"),
            ProgressBar(total=1, completed=progress.share, width=20),
            f"{progress.share:.1%}",
            f"generation {_brief(progress.generation)} of {_brief(progress.target)}",
        )
        details = (
            f"{_brief(progress.rate)} gen/s",
            f"population {_brief(progress.population)}",
            size(progress.memory),
            str(timedelta(seconds=int(progress.seconds))),
            progress.engine,
        )
        both = Table.grid()
        both.add_row(top)
        both.add_row(Text("  ".join(details), "dim"))
        self._live.update(both, refresh=True)

    def close(self) -> None:
        self._live.stop()
