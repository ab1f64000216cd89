import click

from ..options import NUMBER, json_option, open_store
from ..output import print_json, print_table, safe, short


@click.command("reflog")
@click.argument("ref", required=False)
@click.option("-n", "--limit", type=NUMBER, help="List only the newest N.")
@json_option
def command(ref: str | None, limit: int | None, as_json: bool) -> None:
    """List the moves of refs, newest first.

    \b
      lifestore reflog
      lifestore reflog acorn

    `lifestore undo --entry N` puts a ref back to where it was before entry N.
    """
    entries = open_store().reflog(ref, limit)
    if as_json:
        print_json([entry.to_json() for entry in entries])
        return
    rows = [
        (
            str(entry.number),
            f"{entry.time.astimezone():%Y-%m-%d %H:%M}",
            entry.ref,
            short(entry.old) if entry.old else "-",
            short(entry.new) if entry.new else "-",
            safe(entry.command) + " (undone)" * entry.undone,
        )
        for entry in entries
    ]
    print_table(rows, "><<<<<", ("entry", "time", "ref", "from", "to", "command"))
