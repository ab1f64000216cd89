"""Refs and histories, in the form in which the page lists them."""

from typing import Any

from ..history.lineage import Lineage, Revision
from ..model import Generation
from ..pictures.palettes import backdrop_of
from ..rules import Rule
from ..storage.empty import EmptyDatabase
from ..storage.handle import database_of
from ..store import Store
from .opened import Opened

Json = dict[str, Any]

_LISTED = 1000
_HEADLINE = 200
_MESSAGE = 20_000


def describe(revision: Revision) -> Json:
    message, rule = revision.generation.message, revision.generation.rule
    grid = rule.grid
    return revision.generation.to_json() | {
        "message": message[:_MESSAGE] + "…" * (len(message) > _MESSAGE),
        "computed": revision.computed_from is not None,
        "states": rule.states,
        "grid": grid and [_ends(grid.columns), _ends(grid.rows)],
        "backdrops": {"plain": _backdrop(rule), "diff": _backdrop(None)},
    }


def _ends(cells: range | None) -> list[int] | None:
    return None if cells is None else [cells[0], cells[-1]]


def _backdrop(rule: Rule | None) -> Json:
    return {name: f"#{bytes(colour).hex()}" for name, colour in backdrop_of(rule, "dark")._asdict().items()}


def _line(generation: Generation) -> Json:
    return {
        "id": generation.id,
        "kind": generation.kind,
        "generation": str(generation.generation),
        "population": str(generation.population),
        "headline": generation.message.lstrip()[:_HEADLINE].partition("\n")[0],
    }


def refs(store: Store, known_stamp: str | None, opened: Opened) -> Json:
    """Every ref, unless the page's stamp shows that it has them already."""
    with database_of(store).read() as snapshot:
        commit = snapshot.state().commit
    runs = {run.ref: run for run in store.runs()}
    stamp = f"{commit + len(opened.by_name)}-" + "".join(str(int(run.alive)) for run in runs.values())
    if stamp == known_stamp:
        return {"stamp": stamp}
    listed = [
        _line(head) | {"name": name, "run": runs[name].to_json() if name in runs else None}
        for tracking in (False, True)
        for name, head in store.refs(tracking).items()
    ]
    sources = [_line(each.generation) | {"name": name, "run": None} for name, each in opened.by_name.items()]
    title = "no store" if isinstance(database_of(store), EmptyDatabase) else store.path.parent.name
    return {"stamp": stamp, "store": title, "refs": sources + listed}


def history(store: Store, head: Revision) -> Json:
    """A history, newest first, evenly thinned if it is long.

    An entry's `suffix` makes a revision of it that stays right when the ref moves on.
    """
    ancestry = Lineage(database_of(store), head).generations()
    stride, entries, hidden_by = -(-len(ancestry) // _LISTED), [], 0
    for back, generation in enumerate(ancestry):
        hidden_by = hidden_by + 1 if back and ancestry[back - 1].generation == generation.generation else 0
        if back % stride == 0 or generation.kind != "evolve":
            suffix = f"@{generation.generation}" + (f"~{hidden_by}" if hidden_by else "")
            entries.append(_line(generation) | {"suffix": suffix})
    return {"entries": entries, "length": len(ancestry)}
