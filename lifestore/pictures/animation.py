"""An animated GIF of a history over a range of generations."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import count
from typing import TYPE_CHECKING

from ..errors import InputError, LimitError
from ..pattern import Pattern, Region
from ..quantities import check_limit, parse_number
from .framing import Frame, Framing, brief, enclosing, positive
from .picture import Picture, Theme, check_theme
from .raster import rasterize

if TYPE_CHECKING:
    from ..revisions import Revision
    from ..store import Store

MAX_FRAMES = 10_000
MAX_PIXELS = 4 * 10**9
MAX_FPS = 50  # Browsers slow down a GIF that asks for more.
_DEFAULT_FRAMES = 120
_MOST_FRAMES_UNASKED = 300
_ROOM = (640, 480)


def _numbers(present: int, start: int | None, to: int | None, every: int | None) -> range:
    first = present if start is None else check_limit(start, "the first generation")
    step = 1 if every is None else positive(every, "the step between frames")
    if to is None:
        to = present if first < present else first + (_DEFAULT_FRAMES - 1) * step
    if check_limit(to, "the last generation") < first:
        raise InputError(
            f"the animation ends at generation {brief(to)}, before it starts at {brief(first)}",
            "give an earlier start, with --from",
        )
    if every is None:
        step = max(1, -(-(to - first) // _MOST_FRAMES_UNASKED))
    if (frames := (to - first) // step + 1) > MAX_FRAMES:
        raise LimitError(
            f"{brief(frames)} frames are past the limit of {MAX_FRAMES:,}",
            "take longer steps with --every, or a shorter range",
        )
    return range(first, to + 1, step)


def _checked(framing: Framing, frame: Frame, frames: int) -> Frame:
    width, height = framing.pixels(frame)
    if width * height * frames > MAX_PIXELS:
        raise LimitError(
            f"{frames:,} frames of {width:,} × {height:,} are past the limit of {MAX_PIXELS:,} pixels",
            "choose fewer frames or a smaller size",
        )
    return frame


def animate(
    store: Store,
    revision: str,
    *,
    start: int | None = None,
    to: int | None = None,
    every: int | None = None,
    fps: int = 20,
    region: Region | None = None,
    size: tuple[int, int] | None = None,
    scale: int | None = None,
    zoom: int | None = None,
    theme: Theme = "dark",
    progress: Callable[[float], None] | None = None,
) -> Picture:
    """A GIF of `revision@N` for N from `start` up to `to`, framed as by `render` around all its frames.

    It starts at the revision's own generation unless told otherwise. With no `to` it ends there if it
    started earlier, and else after 120 frames. With no `every`, a long range is cut into about 300 steps.
    `progress` is told the share that is done, and may raise to stop the work.
    """
    from .. import revisions
    from . import images
    from .playhead import Ancestry, Playhead

    framing, colours = Framing(region, size, scale, zoom), images.palette(check_theme(theme), False)
    if positive(fps, "the frame rate") > MAX_FPS:
        raise LimitError(f"a GIF cannot show {brief(fps)} frames a second", f"the limit is {MAX_FPS}")
    # A last @N is known without computing it, so an absurd range is refused at once.
    line, mark, number = revision.rpartition("@") if isinstance(revision, str) else ("", "", "")
    if mark and "~" not in number:
        present = parse_number(number)
        numbers = _numbers(present, start, to, every)
        head = Ancestry(store._database, revisions.resolve(store._database, line)).base(present)
    else:
        head = revisions.resolve(store._database, revision)
        numbers = _numbers(head.generation.generation, start, to, every)
    ancestry, playhead, done = Ancestry(store._database, head), Playhead(store._database), count(1)

    def states() -> Iterator[Revision]:
        for number in numbers:
            yield playhead.at(ancestry.base(number), number)
            if progress:
                progress(next(done) / (len(numbers) * (1 if framing.region else 2)))

    # The frames are computed twice, to find their extent and to draw them, rather than all kept.
    content = framing.region
    frame = _checked(framing, framing.frame(enclosing([content]), _ROOM), len(numbers))
    for state in () if content else states():
        if state.generation.bbox:
            content = enclosing([content, state.generation.bbox])
            frame = _checked(framing, framing.frame(content, _ROOM), len(numbers))
    pixels = framing.pixels(frame)
    shades = (rasterize(Pattern._of(state.root, state.generation.rule), frame) for state in states())
    data = images.gif(
        (images.to_image(each, frame, pixels, colours) for each in shades), 10 * round(100 / fps)
    )
    return Picture(data, "gif", *pixels, frame.region, frame.scale, frame.zoom, len(numbers))
