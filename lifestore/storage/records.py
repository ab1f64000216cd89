"""The typed records of one transaction. All are checked as they load. docs/format.md has the keys."""

import zlib
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import lmdb
from blake3 import blake3

from .. import encoding
from ..model import Edge, Generation, Move, Ref
from ..rules import Rule
from .files import damaged

T = TypeVar("T")

EDGE, GENERATION, MOVE, NODE, REF, STATE, TRACKING = b"e", b"g", b"l", b"n", b"r", b"s", b"t"


class State(NamedTuple):
    """The one record about the database as a whole."""

    commit: int = 0
    refs: int = 0
    ref_sum: int = 0
    """The sum of the refs' hashes, which shows a ref that went missing or came back from the past."""
    moves: int = 0
    last_move: int = 0
    edge_bytes: int = 0
    """At least what the edges take, with the nodes that only they keep."""
    checkpoint_bytes: int = 0
    """What checkpoints have written since the last gc."""


def seal(key: bytes, data: bytes) -> bytes:
    return data + zlib.crc32(key + data).to_bytes(4, "little")


def unseal(key: bytes, record: bytes | None, decode: Callable[[bytes], T], what: str) -> T:
    if record is None:
        raise damaged(f"{what} is missing")
    if record != seal(key, record[:-4]):
        raise damaged(f"{what} fails its checksum")
    try:
        return decode(record[:-4])
    except ValueError as error:
        raise damaged(f"{what} is malformed ({error})") from None


def ref_weight(key: bytes, record: bytes) -> int:
    return int.from_bytes(blake3(key + record).digest(8), "little")


def state_record(state: State) -> tuple[bytes, bytes]:
    return STATE, seal(STATE, encoding.pack(*state))


def generation_record(generation: Generation) -> tuple[bytes, bytes]:
    return GENERATION + bytes.fromhex(generation.id), encoding.encode_generation(generation)


def ref_record(name: str, ref: Ref, tracking: bool = False) -> tuple[bytes, bytes]:
    key = (TRACKING if tracking else REF) + name.encode()
    return key, seal(key, encoding.encode_ref(ref))


def edge_record(edge: Edge) -> tuple[bytes, bytes]:
    name, data = encoding.encode_edge(edge)
    return EDGE + name, seal(EDGE + name, data)


def move_record(move: Move) -> tuple[bytes, bytes]:
    key = MOVE + move.number.to_bytes(8, "big")
    return key, seal(key, encoding.encode_move(move))


def read_generation(key: bytes, record: bytes | None) -> Generation:
    what = f"generation {key[1:7].hex()}"
    if record is None:
        raise damaged(f"{what} is missing")
    if blake3(record).digest() != key[1:]:
        raise damaged(f"{what} does not match its id")
    try:
        return encoding.decode_generation(record)
    except ValueError as error:
        raise damaged(f"{what} is malformed ({error})") from None


def read_ref(key: bytes, record: bytes) -> tuple[str, Ref]:
    name = key[1:].decode(errors="replace")
    return name, unseal(key, record, encoding.decode_ref, f"ref {name!r}")


def read_edge(key: bytes, record: bytes) -> Edge:
    return unseal(key, record, lambda data: encoding.decode_edge(key[1:], data), "an edge")


def read_move(key: bytes, record: bytes) -> Move:
    number = int.from_bytes(key[1:9], "big")
    return unseal(key, record, lambda data: encoding.decode_move(number, data), f"reflog entry {number}")


def _decode_state(data: bytes) -> State:
    fields = [encoding.integer(field) for field in encoding.unpack(data)]
    if len(fields) != len(State._fields):
        raise ValueError("it has the wrong number of fields")
    return State(*fields)


class Snapshot:
    """The store at one moment."""

    def __init__(self, transaction: "lmdb.Transaction[bytes]") -> None:
        self._transaction = transaction
        self.get: Callable[[bytes], bytes | None] = transaction.get

    def scan(self, prefix: bytes) -> Iterator[tuple[bytes, bytes]]:
        cursor = self._transaction.cursor()
        if cursor.set_range(prefix):
            for key, record in cursor:
                if not key.startswith(prefix):
                    return
                yield key, record

    def entry_count(self) -> int:
        return self._transaction.stat()["entries"]

    def state(self) -> State:
        return unseal(STATE, self.get(STATE), _decode_state, "its state record")

    def has_generation(self, id: str) -> bool:
        return self.get(GENERATION + bytes.fromhex(id)) is not None

    def generation(self, id: str) -> Generation:
        key = GENERATION + bytes.fromhex(id)
        return read_generation(key, self.get(key))

    def ancestry(self, id: str | None) -> Iterator[Generation]:
        """A generation, then its parents back to the import."""
        while id is not None:
            generation = self.generation(id)
            yield generation
            id = generation.parent

    def ids_starting(self, prefix: str) -> Iterator[str]:
        for key, _ in self.scan(GENERATION + bytes.fromhex(prefix[: len(prefix) // 2 * 2])):
            if key[1:].hex().startswith(prefix):
                yield key[1:].hex()

    def ref(self, name: str, tracking: bool = False) -> Ref | None:
        """A local ref, or a remote-tracking one such as `origin/acorn`."""
        key = (TRACKING if tracking else REF) + name.encode(errors="replace")[:500]
        record = self.get(key)
        return None if record is None else read_ref(key, record)[1]

    def refs(self, tracking: bool = False) -> dict[str, Ref]:
        self.check_refs()
        return dict(read_ref(*item) for item in self.scan(TRACKING if tracking else REF))

    def check_refs(self) -> None:
        weights = [ref_weight(*item) for prefix in (REF, TRACKING) for item in self.scan(prefix)]
        state = self.state()
        if (len(weights), sum(weights)) != (state.refs, state.ref_sum):
            raise damaged("its refs fail their checksum")

    def edge(self, rule: Rule, level: int, start: bytes, steps: int) -> Edge | None:
        key = EDGE + encoding.edge_prefix(rule, level, start) + encoding.pack(steps)
        record = self.get(key)
        return None if record is None else read_edge(key, record)

    def edges(self, rule: Rule | None = None, level: int | None = None, start: bytes = b"") -> Iterator[Edge]:
        """All the edges, or a rule's, or those of a rule from one node."""
        for item in self.scan(EDGE + (encoding.edge_prefix(rule, level, start) if rule else b"")):
            yield read_edge(*item)

    def moves(self) -> Iterator[Move]:
        """The reflog, newest first."""
        cursor, count = self._transaction.cursor(), 0
        cursor.set_range(NODE)  # The state record comes after this, so there is always a key here.
        while cursor.prev() and cursor.key().startswith(MOVE):
            yield read_move(*cursor.item())
            count += 1
        if count != self.state().moves:
            raise damaged("entries of its reflog are missing")


class Transaction(Snapshot):
    """A change in the making. It may be run again from the start, so it must do nothing else."""

    def __init__(self, transaction: "lmdb.Transaction[bytes]") -> None:
        super().__init__(transaction)
        self._state = super().state()
        self.count(commit=1)

    def state(self) -> State:
        return self._state

    def count(self, **increases: int) -> None:
        self._state = self._state._replace(
            **{name: getattr(self._state, name) + n for name, n in increases.items()}
        )

    def put_nodes(self, records: list[tuple[bytes, bytes]]) -> None:
        self._transaction.cursor().putmulti(records, overwrite=False)

    def put_generation(self, generation: Generation) -> None:
        self._transaction.put(*generation_record(generation), overwrite=False)

    def put_edge(self, edge: Edge) -> bool:
        """False if the edge was stored already."""
        key, record = edge_record(edge._replace(commit=self._state.commit))
        added = self._transaction.put(key, record, overwrite=False)
        if added:
            self.count(edge_bytes=len(key) + len(record))
        return added

    def put_ref(self, name: str, ref: Ref | None, tracking: bool = False) -> None:
        """Sets or deletes a ref with no checks and no reflog. Local refs move through `refs.Operation`."""
        key = (TRACKING if tracking else REF) + name.encode()
        if (old := self._transaction.pop(key)) is not None:
            self.count(refs=-1, ref_sum=-ref_weight(key, old))
        if ref is not None:
            key, record = ref_record(name, ref, tracking)
            self._transaction.put(key, record)
            self.count(refs=1, ref_sum=ref_weight(key, record))

    def put_move(self, move: Move) -> None:
        if self._transaction.replace(*move_record(move)) is None:
            self.count(moves=1, last_move=max(0, move.number - self._state.last_move))

    def delete_move(self, move: Move) -> None:
        self.count(moves=-self._transaction.delete(move_record(move)[0]))

    def finish(self) -> None:
        self._transaction.put(*state_record(self._state))
