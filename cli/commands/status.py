import click

from lifestore import format_number

from ..options import json_option, open_store
from ..output import hint, paint, print_json, print_table


@click.command("status")
@json_option
def command(as_json: bool) -> None:
    """List unfinished runs, and say which are alive.

    \b
      lifestore status
    """
    runs = open_store().runs()
    if as_json:
        print_json([run.to_json() for run in runs])
        return
    if not runs:
        print("no unfinished runs")
        return
    rows = [
        (
            run.ref,
            paint("alive", "green") if run.alive else paint("stopped", "yellow"),
            format_number(run.generation),
            format_number(run.target) + " or stable" * run.until_stable,
            f"{(run.generation - run.start) / max(run.target - run.start, 1):.0%}",
        )
        for run in runs
    ]
    print_table(rows, "<<>>>", ("ref", "run", "saved at", "target", "done"))
    if not all(run.alive for run in runs):
        hint("`lifestore resume REF` finishes a stopped run, and `lifestore abandon REF` gives it up")
