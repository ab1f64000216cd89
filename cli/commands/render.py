import os
import re
from typing import Any

import click

import lifestore
from lifestore import format_number

from ..options import NUMBER, REGION, Parsed, json_option, open_store
from ..output import plural, print_json, safe
from ..progress import progress_shown


def _size(text: str) -> tuple[int, int]:
    parts = re.split("[x×]", text.lower())
    if len(parts) != 2:
        raise lifestore.InputError(f"{text[:60]!r} is not a width and a height", "write it like 1920x1080")
    return lifestore.parse_number(parts[0]), lifestore.parse_number(parts[1])


def _is_gif(output: str, is_diff: bool, has_timing: bool) -> bool:
    """Checks the file's name before any work is done for it."""
    suffix = os.path.splitext(output)[1].lower()
    if suffix not in (".png", ".gif"):
        raise click.UsageError("The file's name has to end in .png, or in .gif for an animation.")
    if suffix == ".gif" and is_diff:
        raise click.UsageError(
            "A diff is a still picture: write it to a .png, or animate two histories with --with."
        )
    if suffix == ".png" and has_timing:
        raise click.UsageError("--from, --to, --every and --fps make an animation: write it to a .gif.")
    if not os.path.isdir(folder := os.path.dirname(output) or "."):
        raise lifestore.InputError(f"there is no folder {folder!r}", "make it, or choose another file")
    return suffix == ".gif"


def _still(
    store: lifestore.Store, revision: str, before: str | None, other: str | None
) -> lifestore.Pattern | lifestore.Diff:
    if other is None:
        return store.pattern(revision) if before is None else store.diff(before, revision)
    store.show(other)  # Refuses a wrong name before the long part.
    after = store.show(revision)
    try:
        beside = store.show(f"{other}@{after.generation}")
    except lifestore.NotFoundError as error:
        raise lifestore.NotFoundError(f"--with {other}: {error.message}", error.hint) from None
    return store.diff(beside, after)


@click.command("render")
@click.argument("revision", metavar="REV")
@click.option("-o", "--output", metavar="FILE", required=True, help="A .png, or a .gif for an animation.")
@click.option("--diff", "before", metavar="OLD", help="Colour what changed since this revision.")
@click.option("--with", "other", metavar="OTHER", help="Compare with this history at the same generation.")
@click.option("--side-by-side", is_flag=True, help="Two panes: OTHER or OLD on the left, REV on the right.")
@click.option("--region", type=REGION, help="The cells to show. By default, all.")
@click.option(
    "--size", type=Parsed("WxH", _size), metavar="WxH", help="In pixels, with the region at the centre."
)
@click.option("--scale", type=NUMBER, help="Shrink: N cells to a pixel's side.")
@click.option("--zoom", type=NUMBER, help="Enlarge: N pixels to a cell's side.")
@click.option("--theme", type=click.Choice(["dark", "light"]), default="dark", help="By default, dark.")
@click.option("--from", "start", type=NUMBER, help="GIF: the first generation. By default, that of REV.")
@click.option("--to", type=NUMBER, help="GIF: the last generation.")
@click.option("--every", type=NUMBER, help="GIF: generations from one frame to the next.")
@click.option("--fps", type=NUMBER, help="GIF: frames a second. By default, 20.")
@json_option
def command(
    revision: str, output: str, before: str | None, other: str | None, as_json: bool, **options: Any
) -> None:
    """Draw a state or a diff as a PNG, or a range of generations as a GIF.

    \b
      lifestore render acorn -o acorn.png --size 1920x1080
      lifestore render acorn -o core.png --region -100,-80,99,79 --zoom 4
      lifestore render acorn@1000 --diff acorn@900 -o change.png
      lifestore render acorn --from 0 --to 500 --every 2 -o acorn.gif
      lifestore render broken --with acorn --from 0 --side-by-side -o both.gif

    Cells have their rule's colours. Where a pixel covers many, its shade shows their density.
    """
    from lifestore.pictures import animate, render

    timing = {name: n for name in ("start", "to", "every", "fps") if (n := options.pop(name)) is not None}
    if options["scale"] is not None and options["zoom"] is not None:
        raise click.UsageError("Give --scale or --zoom, not both.")
    if before is not None and other is not None:
        raise click.UsageError("Give --diff or --with, not both.")
    left = other if before is None else before
    if options["side_by_side"] and left is None:
        raise click.UsageError("--side-by-side needs a second history: give --with.")
    is_gif, store = _is_gif(output, before is not None, bool(timing)), open_store(is_needed=False)
    if is_gif:
        with progress_shown():
            picture = animate(store, revision, other=other, **timing, **options)
    else:
        if left is not None or "@" in revision:
            nothing = lifestore.Pattern()
            render(store.diff(nothing, nothing), **options)  # Refuses an absurd size before the long part.
        with progress_shown():
            picture = render(_still(store, revision, before, other), **options)
    picture.write(output)
    if as_json:
        print_json({"file": output} | picture.to_json())
        return
    frames = f", {plural(picture.frames, 'frame')}" if is_gif else ""
    ratio = (
        f"{format_number(picture.scale)} cells to a pixel"
        if picture.scale > 1
        else f"{plural(picture.zoom, 'pixel')} to a cell"
    )
    sides = f", {left} on the left and {revision} on the right" if options["side_by_side"] else ""
    print(f"wrote {safe(output)}: {picture.width:,} × {picture.height:,}{frames}, {ratio}{safe(sides)}")
