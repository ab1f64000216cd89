import click

from ..options import NUMBER, json_option, open_store
from ..output import print_json, print_table, safe, short
from ..progress import progress_shown

_MESSAGE_WIDTH = 60


def _headline(message: str) -> str:
    line = safe(message.strip().partition("\n")[0])
    return line if len(line) <= _MESSAGE_WIDTH else line[: _MESSAGE_WIDTH - 1] + "…"


@click.command("log")
@click.argument("revision", metavar="REV")
@click.option("-n", "--limit", type=NUMBER, help="List only the newest N.")
@json_option
def command(revision: str, limit: int | None, as_json: bool) -> None:
    """List a history, newest first.

    \b
      lifestore log acorn
      lifestore log acorn~2 -n 5
    """
    store = open_store(is_needed=False)
    with progress_shown():
        history = store.log(revision, limit)
    if as_json:
        print_json([generation.to_json() for generation in history])
        return
    checkpoints = {run.checkpoint for run in store.runs()}
    rows = [
        (
            short(generation.id),
            "checkpoint" if generation.id in checkpoints else generation.kind,
            f"{generation.generation:,}",
            f"{generation.population:,}",
            _headline(generation.message),
        )
        for generation in history
    ]
    print_table(rows, "<<>><", ("id", "kind", "generation", "population", "message"))
