import click

from ..options import DURATION, SIZE, json_option, open_store
from ..output import plural, print_json, size


@click.command("gc")
@click.option("--dry-run", is_flag=True, help="Only say what would go.")
@click.option(
    "--expire-reflog", type=DURATION, metavar="AGE", help="Forget moves older than this (30d, now)."
)
@click.option("--max-edges-size", type=SIZE, help="Keep only this much of edges and memos (1G, 0).")
@json_option
def command(dry_run: bool, expire_reflog: float | None, max_edges_size: int | None, as_json: bool) -> None:
    """Give disk space back.

    \b
      lifestore gc
      lifestore gc --expire-reflog now --max-edges-size 0

    It keeps all that refs, runs and the unexpired reflog reach, and the most valuable edges and
    memos. The defaults are in `lifestore config`. It needs room for a copy of the database that it
    keeps, and is safe to kill.
    """
    report = open_store().gc(dry_run=dry_run, expire_reflog=expire_reflog, max_edges_size=max_edges_size)
    if as_json:
        print_json(report.to_json())
        return
    print(
        f"{'would remove' if dry_run else 'removed'} {plural(report.nodes_removed, 'node')}, "
        f"{plural(report.generations_removed, 'generation')}, {plural(report.edges_removed, 'edge')} and "
        f"{plural(report.reflog_expired, 'reflog entry', 'reflog entries')}"
    )
    if report.memo_bytes_removed:
        print(f"{'would drop' if dry_run else 'dropped'} {size(report.memo_bytes_removed)} of memos")
    print(f"{size(report.bytes_before)} before, {'about ' * dry_run}{size(report.bytes_after)} after")
