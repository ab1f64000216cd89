import click

import lifestore

from ..options import REGION, json_option, open_store
from ..output import box, paint, print_json, print_table, safe
from ..progress import progress_shown

_MESSAGE_LINES = 40


def _print_message(message: str) -> None:
    lines = message.strip("\n").split("\n")
    print()
    for line in lines[:_MESSAGE_LINES]:
        print(f"    {safe(line)}".rstrip())
    if len(lines) > _MESSAGE_LINES:
        print(paint(f"    ({len(lines):,} lines in all: --json has the rest)", "dim"))


@click.command("show")
@click.argument("revision", metavar="REV")
@click.option("--region", type=REGION, help="Draw only these cells.")
@click.option("--no-picture", is_flag=True, help="Leave the picture out.")
@json_option
def command(revision: str, region: lifestore.Box | None, no_picture: bool, as_json: bool) -> None:
    """Describe a revision, and draw it small.

    \b
      lifestore show acorn
      lifestore show acorn@5206 --region -20,-10,19,9
    """
    store = open_store()
    with progress_shown():
        generation = store.show(revision)
    if as_json:
        print_json(generation.to_json())
        return
    fields = [
        ("id", paint(generation.id, "yellow")),
        ("kind", generation.kind),
        *(
            ("checkpoint", f"of the unfinished run of {safe(run.ref)} to generation {run.target:,}")
            for run in store.runs()
            if run.checkpoint == generation.id
        ),
        ("parent", generation.parent or "none"),
        ("rule", str(generation.rule)),
        ("generation", f"{generation.generation:,}"),
        ("population", f"{generation.population:,}"),
        ("box", box(generation.bbox)),
        ("root", f"{generation.root} (level {generation.level})"),
    ]
    print_table([(paint(name, "dim"), value) for name, value in fields], "<<")
    if generation.message.strip():
        _print_message(generation.message)
    if generation.population and not no_picture:
        from ..drawing import print_pattern

        # By id where that is enough, since a run may have moved the ref meanwhile.
        with progress_shown():
            pattern = store.pattern(revision if "@" in revision else generation.id)
        print_pattern(pattern, region)
