"""A picture in a rule's colours, as half blocks. It brings its own background, so any terminal will do."""

import os
from functools import cache
from itertools import groupby, product
from math import dist

import click

import lifestore
from lifestore.pictures import Sketch, render

Colour = tuple[int, int, int]

_FURTHEST = 10**300  # A sketch's last squares may reach past what a region can name.
# A terminal's colours 16 to 255.
_CUBE = [*product((0, 95, 135, 175, 215, 255), repeat=3), *((grey,) * 3 for grey in range(8, 239, 10))]


@cache
def _shown(colour: Colour | None) -> Colour | int | None:
    if colour is None or os.environ.get("COLORTERM") in ("truecolor", "24bit"):
        return colour
    return 16 + _CUBE.index(min(_CUBE, key=lambda other: dist(other, colour)))


def colour_blocks(pattern: lifestore.Pattern, drawn: Sketch, zoom: int) -> list[str]:
    """The squares of a sketch, each `zoom` characters wide and half as many high."""
    width, height = len(drawn.rows[0]) * zoom, len(drawn.rows) * zoom
    region = lifestore.Box(*(min(bound, _FURTHEST) for bound in drawn.region))
    picture = render(pattern, region=region, size=(width, height))
    channels = picture.to_pillow().convert("RGB").tobytes()
    pixels: list[Colour | None] = list(zip(channels[::3], channels[1::3], channels[2::3], strict=True))
    rows = [pixels[start : start + width] for start in range(0, len(pixels), width)]
    rows += [[None] * width] * (height % 2)
    return [
        "".join(
            click.style("▀" * len(list(run)), fg=_shown(upper), bg=_shown(lower))
            for (upper, lower), run in groupby(zip(top, bottom, strict=True))
        )
        for top, bottom in zip(rows[::2], rows[1::2], strict=True)
    ]
