"""Mends a damaged store by building a new database of what is sound, plus what can be computed again.

It never drops a ref, or a generation in a ref's history. A tree that cannot be rebuilt is removed down
to its sound parts, so that importing or fetching the same cells again restores it.
"""

import heapq
from collections.abc import Callable, Iterator
from contextlib import suppress

from ..engine.recompute import Recomputer
from ..errors import DamageError
from ..model import Move, Ref
from ..storage import records
from ..storage.database import Database
from ..storage.salvage import salvage
from ..tree.node import Node, gather_records
from .survey import Survey, root_key


def _items(
    survey: Survey,
    dropped: set[bytes],
    added: dict[bytes, bytes],
    refs: dict[tuple[bool, str], Ref],
    moves: list[Move],
) -> tuple[Iterator[tuple[bytes, bytes]], int]:
    """A new database's records in key order, and its commit count."""
    state = records.State()
    with suppress(DamageError):
        state = survey.snapshot.state()
    ref_records = [records.ref_record(name, ref, tracking) for (tracking, name), ref in refs.items()]
    state = state._replace(
        refs=len(refs),
        ref_sum=sum(records.ref_weight(*item) for item in ref_records),
        moves=len(moves),
        last_move=max([state.last_move, *(move.number for move in moves)]),
    )
    rewritten = sorted(
        [*ref_records, *map(records.move_record, moves), records.state_record(state), *added.items()]
    )

    def kept() -> Iterator[tuple[bytes, bytes]]:
        for key, record in survey.snapshot.scan(b""):
            is_copied = key[:1] in (records.NODE, records.EDGE, records.GENERATION)
            if is_copied and key not in dropped and key not in added:
                yield key, record

    return heapq.merge(kept(), rewritten), state.commit


def _drop_bad_records(database: Database, survey: Survey) -> list[str]:
    """Bad pages and refs keep the store from opening, so this comes before all else."""
    refs, done = dict(survey.refs), ["rebuilt the database from its sound records"]
    for name, ref in {move.name: move.new for move in sorted(survey.moves)}.items():
        if ref and (False, name) not in refs:
            refs[False, name] = ref
            done.append(f"restored ref {name!r} from the reflog")
    database.replace(*_items(survey, survey.bad_records, {}, refs, survey.moves))
    return done


def _rebuild_trees(survey: Survey, needed: set[str], added: dict[bytes, bytes]) -> list[str]:
    """Computes broken states from their nearest sound ancestors, and adds their nodes."""

    def is_sound(key: bytes) -> bool:
        return key in added or (key not in survey.broken_nodes and survey.snapshot.get(key) is not None)

    def source(key: bytes) -> bytes | None:
        return added.get(key) or survey.snapshot.get(key)

    done, recomputer = [], Recomputer()
    broken = [
        g for id, g in survey.generations.items() if id in needed and root_key(g) in survey.broken_nodes
    ]
    for generation in sorted(broken, key=lambda generation: generation.generation):
        parent = survey.generations.get(generation.parent or "")
        if generation.kind == "evolve" and parent and not is_sound(root_key(generation)):
            start = Node(parent.level, bytes.fromhex(parent.root), source)
            if start and not is_sound(start.key):
                continue
            root = recomputer.state(generation.rule, start, generation.generation - parent.generation)
            if root.key == root_key(generation):
                gather_records(root, is_sound, added)
                done.append(f"recomputed generation {generation.id[:12]}")
        if is_sound(root_key(generation)):
            del survey.broken_generations[generation.id]
    return done


def _mend_contents(database: Database, survey: Survey) -> list[str]:
    def reach(*refs: Ref | None) -> set[str]:
        return {id for ref in refs if ref for id in survey.lineage(ref.id)}

    of_refs = reach(*survey.refs.values())
    added: dict[bytes, bytes] = {}
    done = _rebuild_trees(
        survey, of_refs | reach(*(r for move in survey.moves for r in (move.old, move.new))), added
    )
    broken = survey.broken_generations.keys() - of_refs
    lost = {id for id in survey.generations if not broken.isdisjoint(survey.lineage(id))} if broken else set()
    moves = [
        move for move in survey.moves if not any(r and r.id in lost | broken for r in (move.old, move.new))
    ]
    dropped = {*survey.bad_records, *survey.broken_nodes}
    dropped |= {records.edge_record(edge)[0] for edge in survey.bad_edges}
    dropped |= {records.GENERATION + bytes.fromhex(id) for id in lost}
    if dropped or added or len(moves) < len(survey.moves):
        database.replace(*_items(survey, dropped, added, survey.refs, moves))
    counts = {
        "bad edges": len(survey.bad_edges),
        "broken generations that no ref reaches": len(lost),
        "reflog entries that led to those": len(survey.moves) - len(moves),
    }
    return done + [f"dropped {what}: {count:,}" for what, count in counts.items() if count]


def mend(database: Database, mark_false_claims: Callable[[Survey], None]) -> list[str]:
    """Says what it did, line by line."""
    with database.write_lock():
        with salvage(database) as (snapshot, _):
            done = _drop_bad_records(database, Survey(snapshot))
        with salvage(database) as (snapshot, _):
            survey = Survey(snapshot)
            mark_false_claims(survey)
            return done + _mend_contents(database, survey)
