import click

import lifestore
from lifestore import analysis

from ..options import REGION, json_option, open_store
from ..output import plural, print_json, print_table
from ..progress import progress_shown


def _live_cells(pattern: lifestore.Pattern) -> int:
    """Even states are only History and Super marks."""
    return sum(cells.population for state, cells in pattern.by_state().items() if state % 2)


@click.command("census")
@click.argument("revision", metavar="REV")
@click.option("--region", type=REGION, help="Take only the cells inside this region.")
@json_option
def command(revision: str, region: lifestore.Box | None, as_json: bool) -> None:
    """Count the objects of a settled state, commonest first.

    \b
      lifestore census r-pentomino@1103
      lifestore evolve acorn --until-stable && lifestore census acorn

    Objects that only stand close together count apart: a bi-block is two blocks.
    """
    with progress_shown():
        pattern = open_store().pattern(revision)
        pattern = pattern.crop(region) if region else pattern
        entries = analysis.census(pattern)
    if as_json:
        print_json({"objects": [entry.to_json() for entry in entries]})
        return
    if entries:
        # The apgcode comes last, since one can be longer than a line.
        rows = [(f"{entry.count:,}", entry.name or "", entry.apgcode) for entry in entries]
        print_table(rows, "><<", ("count", "name", "apgcode"))
    total = sum(entry.count for entry in entries)
    print(
        f"{plural(total, 'object')} of {plural(len(entries), 'kind')}, {plural(_live_cells(pattern), 'cell')}"
    )
