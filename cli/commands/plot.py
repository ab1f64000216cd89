import shutil
from io import BytesIO
from pathlib import Path

import click

import lifestore
from lifestore import analysis

from ..chart import Series, chart
from ..options import NUMBER, REGION, json_option, open_store
from ..output import plural, print_json, safe
from ..progress import progress_shown

_SUFFIXES = (".png", ".svg", ".pdf", ".csv")


def _csv(samples: list[analysis.Sample]) -> str:
    lines = ["generation,population,width,height,xmin,ymin,xmax,ymax"]
    for each in samples:
        box = (each.bbox.width, each.bbox.height, *each.bbox) if each.bbox else (0, 0, "", "", "", "")
        lines.append(",".join(map(str, (each.generation, each.population, *box))))
    return "\n".join(lines) + "\n"


def _terminal_chart(samples: list[analysis.Sample], log: bool) -> str:
    panels = [
        (Series("population", "green", [each.population for each in samples]), 9),
        (Series("width", "blue", [each.bbox.width if each.bbox else 0 for each in samples]), 3),
        (Series("height", "yellow", [each.bbox.height if each.bbox else 0 for each in samples]), 3),
    ]
    width = min(max(shutil.get_terminal_size().columns - 1, 40), 160)
    return chart([each.generation for each in samples], panels, width, log)


def _check_output(path: Path) -> None:
    """Finds what is wrong before the work and not after."""
    if path.suffix.lower() not in _SUFFIXES:
        raise click.UsageError(f"The output file must end in one of {', '.join(_SUFFIXES)}.")
    if not path.parent.is_dir():
        raise lifestore.InputError(f"there is no folder {str(path.parent)!r}", "make it first")
    if path.suffix.lower() != ".csv":
        analysis.plot([analysis.Sample(0, 0, None)])  # Fails if matplotlib is absent.


@click.command("plot")
@click.argument("revision", metavar="REV")
@click.option("--from", "start", type=NUMBER, help="The first generation. By default the history's first.")
@click.option("--to", "end", type=NUMBER, help="The last. By default the revision's own, or 1,000 steps on.")
@click.option("--samples", "count", type=NUMBER, default=200, show_default=True, help="How many to measure.")
@click.option("--log", is_flag=True, help="Sample in equal ratios, and draw on logarithmic axes.")
@click.option("--region", type=REGION, help="Measure only the cells inside this region.")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write a .csv file, or with matplotlib a .png, .svg or .pdf.",
)
@click.option("--csv", "as_csv", is_flag=True, help="Print the samples as CSV.")
@json_option
def command(
    revision: str,
    start: int | None,
    end: int | None,
    count: int,
    log: bool,
    region: lifestore.Box | None,
    output: Path | None,
    as_csv: bool,
    as_json: bool,
) -> None:
    """Chart population and bounding box over the generations of a history.

    \b
      lifestore plot acorn --to 6000
      lifestore plot gosper-gun --to 10^30 --log -o gun.png
      lifestore plot diehard --to 130 --csv

    Each sample is REV@N, so edits show where they were made. No ref moves.
    """
    if as_csv and as_json:
        raise click.UsageError("Give --csv or --json, not both.")
    if output:
        _check_output(output)
    with progress_shown():
        samples = analysis.sample(
            open_store(), revision, start=start, end=end, count=count, log=log, region=region
        )
    if output and output.suffix.lower() == ".csv":
        output.write_text(_csv(samples))
    elif output:
        picture = BytesIO()
        analysis.plot(samples, title=safe(revision), log=log).savefig(
            picture, format=output.suffix[1:].lower()
        )
        output.write_bytes(picture.getvalue())
    if as_json:
        print_json({"samples": [each.to_json() for each in samples]})
    elif as_csv:
        print(_csv(samples), end="")
    elif output:
        print(f"wrote {plural(len(samples), 'sample')} to {safe(str(output))}")
    else:
        print(f"{safe(revision)}: {plural(len(samples), 'sample')}{', logarithmic axes' if log else ''}")
        print(_terminal_chart(samples, log))
