"""The canonical bytes of generations, refs, edges and reflog entries. docs/format.md describes them.

Decoders raise ValueError on anything that is malformed or not in its one canonical form.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Literal, TypeVar

from blake3 import blake3

from ..errors import LimitError, RuleError
from ..rules.rule import NEWER_RELEASE, Rule, parity
from ..tree.geometry import MAX_LEVEL, Box, side
from ..tree.limits import LIMIT, check_limit
from ..tree.node import Node
from . import MAX_MESSAGE_BYTES, Edge, Generation, Kind, Move, Ref, Run
from .fields import GENERATION_TAG, integer, pack, unpack
from .states import check_on_grid, measure

T = TypeVar("T")

_CELLS_IN_THE_LARGEST_NODE = side(MAX_LEVEL) ** 2
_TRACKING_MARK = "\0"  # After the command, where format 1 has room for it.
_KINDS: tuple[Kind, ...] = ("import", "evolve", "edit")
_CAUSES: tuple[Literal["command", "run", "undo"], ...] = ("command", "run", "undo")


class TooNew(ValueError):
    """The bytes are of a kind that only a later release can have written."""


def known_fields(data: bytes, count: int) -> list[bytes]:
    if len(fields := unpack(data)) > count:
        raise TooNew(f"it has {len(fields)} fields, and this release knows {count}")
    if len(fields) < count:
        raise ValueError("it has too few fields")
    return fields


def _one_of(choices: tuple[T, ...], field: bytes, what: str) -> T:
    if (number := integer(field)) >= len(choices):
        raise TooNew(f"it has the unknown {what} {number}")
    return choices[number]


def _hash(field: bytes) -> bytes:
    if len(field) != 32:
        raise ValueError("a hash is not 32 bytes")
    return field


def _text(field: bytes) -> str:
    if len(field) > MAX_MESSAGE_BYTES:
        raise ValueError("a message is too long")
    return field.decode()


@lru_cache(maxsize=64)
def _rule(field: bytes) -> Rule:
    try:
        return Rule.decode(field)
    except RuleError as error:
        raise (TooNew if error.hint == NEWER_RELEASE else ValueError)(error.message) from None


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
    population, box = measure(root, rule)
    check_on_grid(box, rule)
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
        population,
        box,
    )
    return replace(unnamed, id=blake3(encode_generation(unnamed)).hexdigest())


def encode_generation(generation: Generation) -> bytes:
    return GENERATION_TAG + pack(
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
    if not data.startswith(GENERATION_TAG):
        if version := re.match(rb"lifestore generation ([1-9][0-9]{0,8})\n", data):
            raise TooNew(f"it is of version {int(version[1])}")
        raise ValueError("it is not a generation")
    kind, rule, level, root, number, parent, message, population, box = known_fields(
        data[len(GENERATION_TAG) :], 9
    )
    bounds = [integer(bound, -LIMIT) for bound in unpack(box)]
    if len(bounds) not in (0, 4) or bool(parent) != bool(kind):
        raise ValueError("its fields do not fit together")
    return Generation(
        blake3(data).hexdigest(),
        _one_of(_KINDS, kind, "kind"),
        _rule(rule),
        _hash(root).hex(),
        integer(level, 1, MAX_LEVEL),
        integer(number),
        _hash(parent).hex() if parent else None,
        _text(message),
        integer(population, most=_CELLS_IN_THE_LARGEST_NODE),
        Box(*bounds) if bounds else None,
    )


def encode_ref(ref: Ref | None) -> bytes:
    if ref is None:
        return b""
    run = pack(bytes.fromhex(ref.run.base), *ref.run[1:]) if ref.run else b""
    return pack(bytes.fromhex(ref.id), run)


def _decode_run(data: bytes) -> Run:
    base, start, target, every, until_stable, message = known_fields(data, 6)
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
    generation, run = known_fields(data, 2)
    return Ref(_hash(generation).hex(), _optional(_decode_run, run))


def edge_prefix(rule: Rule, level: int | None = None, start: bytes = b"") -> bytes:
    return pack(rule.encode()) if level is None else pack(rule.encode(), level, start)


def edge_name(rule: Rule, level: int, start: bytes, steps: int, parity: int) -> bytes:
    return edge_prefix(rule, level, start) + (pack(steps, parity) if parity else pack(steps))


def encode_edge(edge: Edge) -> tuple[bytes, bytes]:
    """What it is found by, and what it says."""
    name = edge_name(edge.rule, edge.level, edge.start, edge.steps, edge.parity)
    return name, pack(edge.end, edge.cost, edge.whole, edge.commit)


def decode_edge(name: bytes, data: bytes) -> Edge:
    is_odd = len(fields := unpack(name)) == 5 and fields[4] == b"\1" and parity(_rule(fields[0]), 1)
    rule, level_field, start, steps = fields[:4] if is_odd else known_fields(name, 4)
    end, cost, whole, commit = known_fields(data, 4)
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
        int(is_odd),
    )


def encode_move(move: Move) -> bytes:
    old, new = encode_ref(move.old), encode_ref(move.new)
    command = move.command.rstrip(_TRACKING_MARK) + _TRACKING_MARK * move.tracking
    return pack(
        move.operation, move.time, command, move.name, old, new, _CAUSES.index(move.cause), move.undone
    )


def decode_move(number: int, data: bytes) -> Move:
    operation, time, command, name, old, new, cause, undone = known_fields(data, 8)
    return Move(
        number,
        integer(operation),
        integer(time),
        _text(command).removesuffix(_TRACKING_MARK),
        _text(name),
        _optional(decode_ref, old),
        _optional(decode_ref, new),
        _one_of(_CAUSES, cause, "cause"),
        integer(undone, most=1) == 1,
        command.endswith(_TRACKING_MARK.encode()),
    )
