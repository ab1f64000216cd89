"""A snapshot of a database that may be damaged. If LMDB cannot be trusted with it, it is of a copy."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import DamageError
from . import environment, files
from .database import Database
from .records import Snapshot


@contextmanager
def salvage(database: Database) -> Iterator[tuple[Snapshot, bool]]:
    """The snapshot, and whether the database's pages are sound."""
    try:
        database.check_pages()
    except DamageError:
        pass
    else:
        with database.read(checked=False) as snapshot:
            yield snapshot, True
        return
    with environment.lmdb_errors(database.folder), tempfile.TemporaryDirectory() as scratch:
        source = database.folder / files.current_database(database.folder)
        with environment.copy_records(source, Path(scratch)) as copy, copy.begin() as transaction:
            yield Snapshot(transaction), False
