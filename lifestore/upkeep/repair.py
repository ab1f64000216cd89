"""Mends a damaged store: saves its sound records, computes lost states again, and lets go of lost ends.

It never drops a ref, or a generation in a ref's history, and it keeps the damaged database. A tree that
cannot be rebuilt is removed down to its sound parts, so that importing or fetching its cells restores it.
"""

import heapq
import time
from collections.abc import Callable, Iterator

from ..engine.context import Context
from ..engine.recompute import Recomputer
from ..history.edges import unstored
from ..model import Generation, Move, Ref
from ..model.quantities import format_number
from ..storage import files, folders, records
from ..storage.database import Database
from ..storage.environment import Record
from ..storage.scanning import damaged_database
from .salvage import salvage
from .survey import Survey, root_key

Mark = Callable[[Survey], None]
"""Tells a survey of the claims that recomputing has proved false."""

_COMMAND = "fsck --repair"


def _ending_at(refs: dict[tuple[bool, str], Ref], moves: list[Move], last_number: int) -> list[Move]:
    """The reflog, with an entry added for each ref that is no longer where its last one leaves it."""
    last = {move.name: move.new for move in moves if not move.tracking}
    changed = [(name, old, new) for name, old in last.items() if (new := refs.get((False, name))) != old]
    first = max([last_number, *(move.number for move in moves)]) + 1
    return moves + [
        Move(number, first, int(time.time()), _COMMAND, *change, cause="undo")
        for number, change in enumerate(changed, first)
    ]


def _items(survey: Survey, dropped: set[bytes], moves: list[Move]) -> Iterator[Record]:
    """A new database's records, in key order."""
    state = survey.snapshot.state()
    refs = dict(records.ref_record(name, ref, tracking) for (tracking, name), ref in survey.refs.items())
    contents = (
        (key, record)
        for key, record in survey.snapshot.scan(b"")
        if key[:1] in records.CONTENTS and key not in dropped
    )
    ledger = records.ledger_records(state, refs, _ending_at(survey.refs, moves, state.last_move))
    return heapq.merge(contents, ledger)


def _format(database: Database, survey: Survey) -> int:
    """Only gc lowers it."""
    return max(files.check_format(database.folder), survey.format)


def _unnamed_tips(survey: Survey) -> list[Generation]:
    """The ends of whole histories that neither a ref nor the reflog leads to, but for old checkpoints."""
    named = survey.reach(survey.all_refs())
    furthest: dict[str | None, int] = {}
    for generation in survey.generations.values():
        furthest[generation.parent] = max(furthest.get(generation.parent, 0), generation.generation)
    return [
        generation
        for id, generation in survey.generations.items()
        if id not in named and id not in furthest and not survey.first_broken(id)
        if generation.kind != "evolve" or generation.generation == furthest[generation.parent]
    ]


def _save_sound_records(database: Database, mark: Mark) -> list[str]:
    with database.alone():
        damaged = damaged_database(database.folder)
        with salvage(damaged, is_alone=True) as (snapshot, account):
            survey = Survey(snapshot)
            mark(survey)
            done = [f"rebuilt the database from its sound records, with {len(survey.refs):,} refs"]
            for tip in _unnamed_tips(survey) if account.losses else ():
                survey.refs.setdefault((False, name := f"recovered/{tip.id[:12]}"), Ref(tip.id))
                number = format_number(tip.generation)
                done.append(f"named {name!r} a history that no ref led to, at generation {number}")
            if (lost_moves := account.state.moves - len(account.moves)) > 0:
                done.append(f"went without reflog entries that could not be read: {lost_moves:,}")
            if survey.bad_edges:
                done.append(f"dropped bad edges: {len(survey.bad_edges):,}")
            dropped = {*survey.bad_records, *survey.broken_nodes}
            dropped |= {records.edge_record(edge)[0] for edge in survey.bad_edges}
            items = _items(survey, dropped, survey.moves)
            folders.switch(
                database.folder,
                damaged,
                items,
                account.state.commit,
                _format(database, survey),
                account.losses,
            )
    return done


def _survey(database: Database, mark: Mark) -> Survey:
    with database.read(all_pages=True) as snapshot:
        survey = Survey(snapshot)
        mark(survey)
    return survey


def _recompute_states(database: Database, survey: Survey, context: Context) -> list[str]:
    """From their nearest sound ancestors. That can take as long as the run, so others may write."""

    def is_stored(generation: Generation) -> bool:
        return not generation.population or database.record(root_key(generation)) is not None

    def store(_: records.Transaction) -> None:
        nodes.clear()

    needed = survey.reach(survey.all_refs()) & survey.broken_generations.keys() & survey.generations.keys()
    needed -= survey.without_rule
    recomputer, count = Recomputer(context), 0
    nodes: dict[bytes, bytes] = {}
    for generation in sorted(map(survey.generations.__getitem__, needed), key=lambda g: g.generation):
        parent = survey.generations.get(generation.parent or "")
        if generation.kind == "evolve" and parent and is_stored(parent) and not is_stored(generation):
            steps = generation.generation - parent.generation
            root = recomputer.state(generation.rule, database.root(parent), parent.generation, steps)
            if root.key == root_key(generation):
                with database.without_gc():
                    unstored(database, [root], nodes)
                    database.write(store, nodes)
                count += 1
    return [f"recomputed generations: {count:,}"] if count else []


def _lost_ends(survey: Survey) -> tuple[set[str], list[Move]]:
    """The broken histories that no ref has, and the reflog entries that do not lead to them."""
    of_refs = survey.reach(survey.refs.values())
    lost = {id for id in survey.generations.keys() | survey.broken_generations.keys() if id not in of_refs}
    lost = {id for id in lost if (broken := survey.first_broken(id)) and broken not in of_refs}
    return lost, [m for m in survey.moves if not any(ref and ref.id in lost for ref in (m.old, m.new))]


def _drop_lost_ends(database: Database, mark: Mark) -> list[str]:
    with database.alone(), database.read(all_pages=True) as snapshot:
        survey = _survey(database, mark)
        lost, moves = _lost_ends(survey)
        if not (lost & survey.generations.keys()) and len(moves) == len(survey.moves):
            return []
        items = _items(survey, {records.GENERATION + bytes.fromhex(id) for id in lost}, moves)
        old = database.folder / files.current_database(database.folder)
        folders.switch(
            database.folder, old, items, snapshot.state().commit, _format(database, survey), losses=[]
        )
    return [
        f"dropped broken generations that no ref reaches: {len(lost & survey.generations.keys()):,}",
        f"dropped reflog entries that led to those: {len(survey.moves) - len(moves):,}",
    ]


def mend(database: Database, survey: Survey, mark: Mark, context: Context) -> list[str]:
    """Says what it did, line by line."""
    done = []
    if survey.needs_rebuilding:
        done += _save_sound_records(database, mark)
        survey = _survey(database, mark)
    done += _recompute_states(database, survey, context)
    return done + (_drop_lost_ends(database, mark) if _lost_ends(survey)[0] else [])
