import click

import lifestore

from ..options import json_option
from ..output import print_json, safe


@click.command("init")
@click.argument("folder", metavar="[DIR]", required=False)
@json_option
@click.pass_context
def command(context: click.Context, folder: str | None, as_json: bool) -> None:
    """Make a store.

    \b
      lifestore init
      lifestore init ~/life

    The store is the folder .lifestore in DIR. Commands find it from DIR or any folder below it.
    """
    with lifestore.Store.init(folder or context.find_root().params["store"] or ".") as store:
        if as_json:
            print_json({"path": str(store.path)})
        else:
            print(f"made an empty store in {safe(str(store.path))}")
