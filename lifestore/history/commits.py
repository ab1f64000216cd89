"""Storing new generations and pointing refs at them."""

from collections.abc import Sequence
from typing import Literal

from ..errors import ConflictError
from ..model import Generation, Ref, check_name
from ..storage.database import Database
from ..storage.records import Transaction
from .edges import unstored
from .lineage import Revision
from .refs import Operation, check_free, check_idle
from .revisions import resolve

Change = tuple[str, Ref | None, Ref]
"""A ref's name, what it is now, and what it is to be."""


def commit(
    database: Database,
    revisions: Sequence[Revision],
    changes: Sequence[Change],
    command: str,
    cause: Literal["command", "run"] = "command",
) -> None:
    """Stores revisions, parents first, and then moves refs, all as one operation."""

    def change(transaction: Transaction) -> None:
        for revision in revisions:
            transaction.put_generation(revision.generation)
        operation = Operation(transaction, command, cause)
        for name, old, new in changes:
            operation.move(name, old, new)

    records: dict[bytes, bytes] = {}
    with database.without_gc():
        with database.read() as snapshot:
            for name, old, _ in changes:
                if old is None:
                    check_free(snapshot, name)
            needed = {new.id for _, _, new in changes} | {r.generation.parent for r in revisions}
            for id in needed - {revision.generation.id for revision in revisions}:
                if id and not snapshot.has_generation(id):
                    raise ConflictError(
                        f"generation {id[:12]} was collected by a gc meanwhile", "start from a ref"
                    )
        unstored(database, [revision.root for revision in revisions], records)
        database.write(change, records)


def set_ref(database: Database, name: str, revision: str) -> Generation:
    with database.read() as snapshot:
        old = snapshot.ref(check_name(name))
        check_idle(name, old)
    target = resolve(database, revision)
    commit(
        database, target.computed(), [(name, old, Ref(target.generation.id))], f"ref set {name} {revision}"
    )
    return target.generation
