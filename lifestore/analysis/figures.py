"""Samples as a matplotlib figure."""

from __future__ import annotations

from collections.abc import Sequence
from math import log10, nan
from typing import TYPE_CHECKING

from ..errors import InputError, LifestoreError
from .sampling import Sample

if TYPE_CHECKING:
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

_PLAIN_DIGITS = 9
_FLOAT_DIGITS = 100  # Past this, matplotlib's own logarithmic axes overflow as they choose their ticks.


def _logarithmic(axis: Axis, columns: list[list[int]]) -> list[list[float]]:
    from matplotlib.ticker import FuncFormatter, MaxNLocator

    if max(map(max, columns)) < 10**_FLOAT_DIGITS:
        axis.axes.set(**{f"{axis.axis_name}scale": "log"})  # type: ignore[attr-defined]
        return [[value or nan for value in column] for column in columns]
    axis.set_major_locator(MaxNLocator(6, integer=True))
    axis.set_major_formatter(FuncFormatter(lambda power, _: f"$10^{{{power:g}}}$"))
    return [[log10(value) if value else nan for value in column] for column in columns]


def _placed(axis: Axis, label: str, columns: list[list[int]], log: bool) -> list[list[float]]:
    """Sets up an axis for integers that may be too much for a float, and gives their positions on it."""
    from matplotlib.ticker import MaxNLocator, StrMethodFormatter

    low, high = min(map(min, columns)), max(map(max, columns))
    offset = low if (high - low) * 10**6 < low and high > low else 0
    if log and high and not offset:
        axis.set_label_text(label)
        return _logarithmic(axis, columns)
    digits = len(str(high - offset))
    power = digits - 3 if digits > _PLAIN_DIGITS else 0
    if offset:
        label += f" − {offset:,}" if offset < 10**18 else " − its least"
    axis.set_label_text(label + (f" (× $10^{{{power}}}$)" if power else ""))
    axis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    return [[(value - offset) / 10**power for value in column] for column in columns]


def plot(samples: Sequence[Sample], *, title: str = "", log: bool = False) -> Figure:
    """Population above the bounding box's width and height. With `log`, all axes are logarithmic."""
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise LifestoreError(
            "drawing a plot needs matplotlib",
            "run `pip install matplotlib`, or plot in the terminal or as CSV",
        ) from None
    if not samples:
        raise InputError("there are no samples to plot", "get them from lifestore.analysis.sample")
    figure = Figure(figsize=(9, 6), dpi=120, layout="constrained")
    above = figure.add_subplot(2, 1, 1)
    below = figure.add_subplot(2, 1, 2, sharex=above)
    (times,) = _placed(below.xaxis, "generation", [[each.generation for each in samples]], log)
    (populations,) = _placed(above.yaxis, "population", [[each.population for each in samples]], log)
    sides = [(each.bbox.width, each.bbox.height) if each.bbox else (0, 0) for each in samples]
    widths, heights = _placed(
        below.yaxis, "bounding box", [[*column] for column in zip(*sides, strict=True)], log
    )
    marker = "." if len(samples) < 50 else ""
    above.plot(times, populations, color="#1b7f5c", marker=marker)
    below.plot(times, widths, color="#2166ac", marker=marker, label="width")
    below.plot(times, heights, color="#d6781e", marker=marker, label="height", linestyle="--")
    below.legend(frameon=False)
    above.set_title(title, parse_math=False)
    above.tick_params(labelbottom=False, which="both")
    for axes in above, below:
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    return figure
