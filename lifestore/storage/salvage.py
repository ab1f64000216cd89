"""Reading a database whose pages may be damaged: what cannot be reached is passed over, and counted."""

from collections.abc import Iterator
from contextlib import contextmanager

import lmdb

from .database import Database
from .records import Snapshot

_KEY_BYTES = 48  # Far enough into any key to get past a page.


class Salvage(Snapshot):
    def __init__(self, transaction: "lmdb.Transaction[bytes]", environment: lmdb.Environment) -> None:
        super().__init__(transaction)
        self._environment = environment
        self._renewed: lmdb.Transaction[bytes] | None = None
        self.get = self._get
        self.failures = 0

    def _renew(self) -> None:
        # A transaction is useless after an error.
        self.close()
        self._transaction = self._renewed = self._environment.begin()
        self.failures += 1

    def close(self) -> None:
        if self._renewed is not None:
            self._renewed.abort()

    def _get(self, key: bytes) -> bytes | None:
        try:
            return self._transaction.get(key)
        except lmdb.Error:
            self._renew()
            return None

    def scan(self, prefix: bytes) -> Iterator[tuple[bytes, bytes]]:
        """Keeps going after a key with a flipped bit, which is why it does not stop at the first stray."""
        start, last, leap = prefix, None, 1
        while True:
            transaction, strays = self._transaction, 0
            try:
                cursor = transaction.cursor()
                for key, record in cursor if cursor.set_range(start) else ():
                    if key.startswith(prefix) and key != last:
                        last, start, leap, strays = key, key, 1, 0
                        yield key, record
                    elif (strays := strays + 1) > 2:
                        return
                return
            except lmdb.Error:
                if transaction is not self._transaction:
                    continue  # A look-up failed meanwhile, and not this scan.
                self._renew()
            beyond = int.from_bytes(start[:_KEY_BYTES].ljust(_KEY_BYTES, b"\0"), "big") + leap
            if beyond >> 8 * _KEY_BYTES:
                return
            start, leap = beyond.to_bytes(_KEY_BYTES, "big"), leap * 2


@contextmanager
def salvage(database: Database) -> Iterator[Salvage]:
    with database.read(checked=False) as plain:
        snapshot = Salvage(plain._transaction, database.opened)
        try:
            with database.loading_from(snapshot):
                yield snapshot
        finally:
            snapshot.close()
