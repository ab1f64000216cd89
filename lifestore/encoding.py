"""The canonical bytes of generations, refs, edges and reflog entries. docs/format.md describes them.

Decoders raise ValueError on anything that is malformed or not in its one canonical form.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, TypeVar

from blake3 import blake3

from .errors import LimitError, RuleError
from .model import MAX_MESSAGE_BYTES, Edge, Generation, Kind, Move, Ref, Run
from .quantities import LIMIT, check_limit
from .rules import Rule
from .tree.geometry import MAX_LEVEL, Box, bounding_box, side
from .tree.node import Node

T = TypeVar("T")

_GENERATION_TAG = b"lifestore generation 1\n"
_KINDS: tuple[Kind, ...] = ("import", "evolve", "edit")
_CAUSES: tuple[Literal["command", "run", "undo"], ...] = ("command", "run", "undo")


def pack(*fields: bytes | str | int) -> bytes:
    """Fields one after another, each behind its length. An integer is signed and as short as can be."""
    packed = bytearray()
    for field in fields:
        if isinstance(field, str):
            field = field.encode(errors="replace")
        elif isinstance(field, int):
            field = _integer_bytes(field)
        size = len(field)
        while size > 127:
            packed.append(size & 127 | 128)
            size >>= 7
        packed.append(size)
        packed += field
    return bytes(packed)


def _integer_bytes(value: int) -> bytes:
    return value.to_bytes(max(value, ~value).bit_length() // 8 + 1, "little", signed=True) if value else b""


def unpack(data: bytes) -> list[bytes]:
    fields: list[bytes] = []
    at = 0
    while at < len(data):
        size = shift = 0
        while True:
            if at == len(data) or shift > 28 or len(fields) == 64:
                raise ValueError("a field's length is malformed")
            byte, at = data[at], at + 1
            size, shift = size | (byte & 127) << shift, shift + 7
            if byte < 128:
                break
        if at + size > len(data) or (byte == 0 and shift > 7):
            raise ValueError("a field is cut short")
        fields.append(data[at : at + size])
        at += size
    return fields


def integer(field: bytes, least: int = 0, most: int = LIMIT) -> int:
    value = int.from_bytes(field, "little", signed=True)
    if not least <= value <= most or field != _integer_bytes(value):
        raise ValueError("a number is out of range")
    return value


def _hash(field: bytes) -> bytes:
    if len(field) != 32:
        raise ValueError("a hash is not 32 bytes")
    return field


def _text(field: bytes) -> str:
    if len(field) > MAX_MESSAGE_BYTES:
        raise ValueError("a message is too long")
    return field.decode()


def _rule(field: bytes) -> Rule:
    try:
        return Rule.decode(field)
    except RuleError as error:
        raise ValueError(error.message) from None


def _optional(decode: Callable[[bytes], T], field: bytes) -> T | None:
    return decode(field) if field else None


def clean_message(message: str) -> str:
    """The message as it will be stored."""
    data = message.encode(errors="replace")
    if len(data) > MAX_MESSAGE_BYTES:
        raise LimitError("the message is past the limit of 16 MiB", "give a shorter one with --message")
    return data.decode()


def new_generation(
    kind: Kind, rule: Rule, root: Node, number: int, parent: str | None, message: str
) -> Generation:
    box = bounding_box(root)
    check_limit(number, "the generation")
    check_limit(max(map(abs, box or (0,))), "a live cell's coordinate")
    unnamed = Generation(
        "",
        kind,
        rule,
        root.hash.hex(),
        root.level,
        number,
        parent,
        clean_message(message),
        root.population,
        box,
    )
    return replace(unnamed, id=blake3(encode_generation(unnamed)).hexdigest())


def encode_generation(generation: Generation) -> bytes:
    return _GENERATION_TAG + pack(
        _KINDS.index(generation.kind),
        generation.rule.encode(),
        generation.level,
        bytes.fromhex(generation.root),
        generation.generation,
        bytes.fromhex(generation.parent or ""),
        generation.message,
        generation.population,
        pack(*generation.bbox or ()),
    )


def decode_generation(data: bytes) -> Generation:
    if not data.startswith(_GENERATION_TAG):
        raise ValueError("it is not a generation")
    kind, rule, level, root, number, parent, message, population, box = unpack(data[len(_GENERATION_TAG) :])
    bounds = [integer(bound, -LIMIT) for bound in unpack(box)]
    if len(bounds) not in (0, 4) or bool(parent) != bool(kind):
        raise ValueError("its fields do not fit together")
    return Generation(
        blake3(data).hexdigest(),
        _KINDS[integer(kind, most=len(_KINDS) - 1)],
        _rule(rule),
        _hash(root).hex(),
        integer(level, 1, MAX_LEVEL),
        integer(number),
        _hash(parent).hex() if parent else None,
        _text(message),
        integer(population, most=side(MAX_LEVEL) ** 2),
        Box(*bounds) if bounds else None,
    )


def encode_ref(ref: Ref | None) -> bytes:
    if ref is None:
        return b""
    run = pack(bytes.fromhex(ref.run.base), *ref.run[1:]) if ref.run else b""
    return pack(bytes.fromhex(ref.id), run)


def _decode_run(data: bytes) -> Run:
    base, start, target, every, until_stable, message = unpack(data)
    first = integer(start)
    return Run(
        _hash(base).hex(),
        first,
        integer(target, first),
        integer(every),
        integer(until_stable, most=1) == 1,
        _text(message),
    )


def decode_ref(data: bytes) -> Ref:
    generation, run = unpack(data)
    return Ref(_hash(generation).hex(), _optional(_decode_run, run))


def edge_prefix(rule: Rule, level: int | None = None, start: bytes = b"") -> bytes:
    return pack(rule.encode()) if level is None else pack(rule.encode(), level, start)


def encode_edge(edge: Edge) -> tuple[bytes, bytes]:
    """What it is found by, and what it says."""
    name = edge_prefix(edge.rule, edge.level, edge.start) + pack(edge.steps)
    return name, pack(edge.end, edge.cost, edge.whole, edge.commit)


def decode_edge(name: bytes, data: bytes) -> Edge:
    rule, level_field, start, steps = unpack(name)
    end, cost, whole, commit = unpack(data)
    level = integer(level_field, 2, MAX_LEVEL)
    return Edge(
        _rule(rule),
        level,
        _hash(start),
        integer(steps, 1, min(side(level - 1), LIMIT)),
        _hash(end),
        integer(cost, most=2**63),
        integer(whole, most=1) == 1,
        integer(commit, most=2**63),
    )


def encode_move(move: Move) -> bytes:
    old, new = encode_ref(move.old), encode_ref(move.new)
    return pack(
        move.operation, move.time, move.command, move.name, old, new, _CAUSES.index(move.cause), move.undone
    )


def decode_move(number: int, data: bytes) -> Move:
    operation, time, command, name, old, new, cause, undone = unpack(data)
    return Move(
        number,
        integer(operation),
        integer(time),
        _text(command),
        _text(name),
        _optional(decode_ref, old),
        _optional(decode_ref, new),
        _CAUSES[integer(cause, most=len(_CAUSES) - 1)],
        integer(undone, most=1) == 1,
    )
