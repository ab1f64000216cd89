import click

from ..options import json_option, open_store
from ..output import print_json, summary


@click.command("abandon")
@click.argument("ref")
@json_option
def command(ref: str, as_json: bool) -> None:
    """Give up an unfinished run.

    \b
      lifestore abandon acorn

    The ref stays at its last checkpoint. If the run had moved it, `lifestore undo REF` then takes it
    back to where the run began.
    """
    generation = open_store().abandon(ref)
    if as_json:
        print_json(generation.to_json())
    else:
        print(summary(ref, generation))
