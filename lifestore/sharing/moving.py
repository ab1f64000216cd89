"""Moving a store's own refs at the end of a transfer."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from ..model import Ref
from ..refs import Operation
from ..storage import locks
from ..storage.database import Database
from ..storage.records import Snapshot, Transaction
from .reports import RefChange


class Update(NamedTuple):
    old: Ref | None
    new: Ref | None
    forced: bool = False


Updates = Mapping[str, Update]


@contextmanager
def holding_runs(database: Database, updates: Updates) -> Iterator[None]:
    """Refuses a ref whose run is alive, and keeps anyone from resuming the others."""
    with ExitStack() as stack:
        for name, update in updates.items():
            if update.old and update.old.run:
                stack.enter_context(locks.hold_run(database.folder, name))
        yield


def move_refs(transaction: Transaction, updates: Updates, command: str) -> None:
    operation = Operation(transaction, command)
    for name, (old, new, _) in updates.items():
        operation.move(name, old, new, replace_run=True)


def changes_of(snapshot: Snapshot, updates: Updates) -> tuple[RefChange, ...]:
    return tuple(
        RefChange(
            name,
            old.id if old else None,
            new.id if new else None,
            snapshot.generation(new.id).generation if new else None,
            bool(new and new.run),
            forced,
        )
        for name, (old, new, forced) in updates.items()
    )
