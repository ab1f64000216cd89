"""The front of a bundle, which says what it holds: rules, counts, bases, refs and generations."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from blake3 import blake3

from ...errors import InputError
from ...model import Generation, Ref, check_name
from ...model.encoding import TooNew, decode_generation, decode_ref, decode_rule_record, format_of
from ...model.fields import integer, unpack
from ...rules import Rule
from ..reports import Bundle
from .blocks import Block, BlockReader, Kind, items_of, refusing


class Counts(NamedTuple):
    generations: int
    nodes: int
    edge_nodes: int
    edges: int


def fields(data: bytes, count: int, what: str) -> list[bytes]:
    if len(found := unpack(data)) != count:
        raise ValueError(f"{what} has the wrong number of fields")
    return found


def arrived_name(name: str) -> str:
    try:
        return check_name(name)
    except InputError as error:
        raise ValueError(error.message) from None


@contextmanager
def _decoding(what: str) -> Iterator[None]:
    try:
        yield
    except TooNew as error:
        raise TooNew(f"this release cannot read {what} ({error})") from None
    except ValueError as error:
        raise ValueError(f"{what} is malformed ({error})") from None


class Contents:
    def __init__(self, version: int) -> None:
        self._version = version
        self._rules: dict[bytes, Rule] = {}
        self.bases: list[str] = []
        self.refs: dict[str, Ref] = {}
        self.generations: dict[str, bytes] = {}
        """Encoded, in the bundle's order."""
        self._counts: Counts | None = None

    @property
    def counts(self) -> Counts:
        if self._counts is None:
            raise ValueError("it does not start with its counts")
        return self._counts

    def add(self, block: Block) -> None:
        if block.kind == Kind.COUNTS:
            if self._counts is not None:
                raise ValueError("it has two blocks of counts")
            self._counts = Counts(*(integer(n, most=2**63) for n in fields(block.data, 4, "its first block")))
            return
        for item in items_of(block.data):
            if block.kind == Kind.RULES:
                self._add_rule(item)
            elif block.kind == Kind.BASES:
                self._add_base(item)
            elif block.kind == Kind.REFS:
                self._add_ref(item)
            else:
                self._add_generation(item)

    def _add_rule(self, item: bytes) -> None:
        if (digest := blake3(item).digest()) <= next(reversed(self._rules), b""):
            raise ValueError("its rules are repeated or out of order")
        with _decoding(f"rule {digest[:6].hex()}"):
            self._rules[digest] = decode_rule_record(item)

    def _add_base(self, item: bytes) -> None:
        if len(item) != 32 or (self.bases and item.hex() <= self.bases[-1]):
            raise ValueError("its bases are malformed or out of order")
        self.bases.append(item.hex())

    def _add_ref(self, item: bytes) -> None:
        name_field, ref = fields(item, 2, "a ref")
        name = arrived_name(name_field.decode(errors="replace"))
        if name in self.refs:
            raise ValueError(f"it has two refs named {name!r}")
        self.refs[name] = decode_ref(ref)

    def _add_generation(self, item: bytes) -> None:
        if (id := blake3(item).hexdigest()) in self.generations:
            raise ValueError(f"it has generation {id[:12]} twice")
        self.generations[id] = item

    def rule(self, digest: bytes) -> Rule:
        if digest not in self._rules:
            raise ValueError(f"rule {digest[:6].hex()} is missing")
        return self._rules[digest]

    def check_format(self, rule: Rule) -> None:
        if format_of(rule) > self._version:
            raise ValueError(f"format {self._version} cannot hold the rule {rule}")

    def generation(self, id: str) -> Generation:
        with _decoding(f"generation {id[:12]}"):
            generation = decode_generation(self.generations[id], self.rule)
            self.check_format(generation.rule)
        return generation

    def check(self) -> None:
        if self.counts.generations != len(self.generations):
            raise ValueError("it does not hold as many generations as it says")
        for name, ref in self.refs.items():
            if ref.id not in self.generations:
                raise ValueError(f"ref {name!r} points at a generation that is missing")

    def summary(self, size: int) -> Bundle:
        counts = self.counts
        return Bundle(
            {name: self.generation(ref.id) for name, ref in self.refs.items()},
            {name: ref.run.target for name, ref in self.refs.items() if ref.run},
            tuple(self.bases),
            counts.generations,
            counts.nodes + counts.edge_nodes,
            counts.edges,
            size,
        )


def read_contents(reader: BlockReader) -> Contents:
    """Checks every checksum, but unpacks no node."""
    contents = Contents(reader.version)
    with refusing(reader.name):
        for block in reader.blocks(Kind.GENERATIONS):
            contents.add(block)
        contents.check()
        for id in contents.generations:
            contents.generation(id)
    return contents
