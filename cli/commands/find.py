from typing import Any

import click

from ..matching import match_options
from ..options import NUMBER, json_option, open_store, rule_options
from ..output import plural, print_json, print_table
from ..progress import progress_shown
from ..sources import as_given, pattern_for

_ROWS, _JSON_ROWS = 20, 10_000


@click.command("find")
@click.argument("needle")
@click.argument("revision", metavar="REV")
@match_options()
@click.option(
    "-n",
    "--limit",
    type=NUMBER,
    help=f"List so many; all are counted. Default: {_ROWS}, or {_JSON_ROWS:,} in JSON.",
)
@rule_options
@json_option
def command(
    needle: str,
    revision: str,
    limit: int | None,
    rule_folders: tuple[str, ...],
    as_json: bool,
    **options: Any,
) -> None:
    """Count and list the copies of a pattern, in every orientation and phase.

    \b
      lifestore find eater machine
      lifestore find glider gun@10^30 --limit 0
      lifestore find snark.rle machine --border 3 --region 0,0,999,999

    NEEDLE is a revision, file, built-in pattern or apgcode. A match is the needle after PHASE generations,
    turned as by `edit --orient`, with the top left corner of its bounding box at X, Y.
    """
    if limit is None:
        limit = _JSON_ROWS if as_json else _ROWS
    store = open_store(is_needed=False)
    with progress_shown():
        state = store.pattern(revision)
        wanted = pattern_for(needle, state.rule, store, rule_folders)
        if options["mask"] is not None:
            options["mask"] = as_given(options["mask"], state.rule, store, rule_folders)
        found = state.find(wanted, limit=limit, **options)
    if as_json:
        print_json(found.to_json())
        return
    if len(found):
        print_table([list(map(str, match)) for match in found], ">><>", ("x", "y", "orientation", "phase"))
    searched = f"{plural(len(found.orientations), 'orientation')} and {plural(found.phases, 'phase')}"
    first = "the first is" if len(found) == 1 else f"the first {len(found):,} are"
    cut = f"; {first} listed, and --limit lists more" * (found.truncated and limit > 0)
    print(f"{plural(found.count, 'match', 'matches')}, looked for in {searched}{cut}")
