from typing import Any

import click

from lifestore import format_number

from ..options import NUMBER, if_exists_option, mention_checkpoint, open_store
from ..output import print_json, warn
from ..progress import progress_shown
from ..running import print_result, run_options, stopping_on_signals


@click.command("evolve")
@click.argument("ref")
@click.option("--to", type=NUMBER, help="The generation to reach.")
@click.option("--steps", type=NUMBER, help="How many generations to go on for.")
@click.option("--every", type=NUMBER, help="Also add a generation to the history every N steps.")
@click.option(
    "--until-stable",
    is_flag=True,
    help="End where only ash and escaping ships remain, or a finite grid turns periodic."
    " Looks as far as the target, or 10^9 steps.",
)
@click.option("--as", "new_ref", metavar="NEW", help="Leave REF alone, and start this ref from it.")
@if_exists_option
@click.option("-m", "--message", default="", help="A message for the new generation.")
@run_options
def command(ref: str, as_json: bool, **options: Any) -> None:
    """Advance a ref, or start a new one from any revision.

    \b
      lifestore evolve acorn --to 10^12
      lifestore evolve acorn --steps 1e6 --every 1e5
      lifestore evolve acorn@1000 --as early --until-stable

    With no target it finishes the ref's unfinished run, or else leaps from generation g to 3g+9.
    Progress is saved every few seconds. After Ctrl-C or a crash, run the same command again.
    """
    if options["to"] is not None and options["steps"] is not None:
        raise click.UsageError("Give --to or --steps, not both.")
    store = open_store()
    if options["new_ref"]:
        mention_checkpoint(store, ref)
    with stopping_on_signals() as should_stop, progress_shown():
        result = store.evolve(ref, **options, should_stop=should_stop)
    if options["until_stable"] and result.settled_at is None:
        proved = ", and is proved never to" * result.never_settles
        warn(f"the pattern has not settled by generation {format_number(result.generation)}{proved}")
    if as_json:
        print_json(result.to_json())
    else:
        print_result(options["new_ref"] or ref, result)
