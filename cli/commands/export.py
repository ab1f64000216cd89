import sys

import click

import lifestore

from ..options import REGION, open_store
from ..progress import progress_shown

_FORMATS = "rle, mc, cells or life106, with .gz after it to compress."


@click.command("export")
@click.argument("revision", metavar="REV")
@click.option(
    "-o", "--output", metavar="FILE", default="-", help="The file to write. Default: standard output."
)
@click.option("--format", metavar="F", help=f"{_FORMATS} Default: by the file's suffix, or else rle.")
@click.option("--region", type=REGION, help="Write only the cells in this rectangle, bounds included.")
def command(revision: str, output: str, format: str | None, region: lifestore.Box | None) -> None:
    """Write a revision as a pattern file.

    \b
      lifestore export acorn@5206 -o ash.rle
      lifestore export dots -o dots.mc.gz
      lifestore export gun --region 0,0,35,8 --format cells

    RLE and macrocell keep position, generation, rule and message. Only macrocell holds huge states.
    A rule table goes inside them, and beside the file as NAME.rule.
    """
    if output == "-" and format and format.lower().endswith(".gz") and sys.stdout.isatty():
        raise click.UsageError("Compressed data is not for a terminal: give -o FILE, or use a pipe.")
    with progress_shown():
        pattern = open_store().pattern(revision)
    (pattern.crop(region) if region else pattern).write(
        sys.stdout.buffer if output == "-" else output, format
    )
