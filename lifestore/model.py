"""What a store holds besides nodes: generations, refs, runs, edges and the reflog."""

import re
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from .errors import InputError
from .quantities import excerpt
from .rules import Rule
from .tree.geometry import Box

Kind = Literal["import", "evolve", "edit"]
MAX_NAME_BYTES = 200
MAX_MESSAGE_BYTES = 2**24


def box_json(box: Box | None) -> list[str] | None:
    return None if box is None else [str(bound) for bound in box]


@dataclass(frozen=True, eq=False)
class Generation:
    """A state in a history, as a commit is in git. `id`, `root` and `parent` are hashes in hex."""

    id: str
    kind: Kind
    rule: Rule
    root: str
    level: int
    generation: int
    parent: str | None
    message: str
    population: int
    bbox: Box | None

    def __eq__(self, other: object) -> bool:
        return self.id == other.id if isinstance(other, Generation) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.id)

    def to_json(self) -> dict[str, Any]:
        """The fields as `--json` gives them, with the numbers that outgrow a double as strings."""
        return {
            "id": self.id,
            "kind": self.kind,
            "root": self.root,
            "level": self.level,
            "rule": str(self.rule),
            "generation": str(self.generation),
            "population": str(self.population),
            "bbox": box_json(self.bbox),
            "parent": self.parent,
            "message": self.message,
        }


class Run(NamedTuple):
    """An unfinished `evolve`. It never changes; its progress is where its ref points."""

    base: str
    start: int
    target: int
    every: int
    """0 if the run adds only its last generation."""
    until_stable: bool
    message: str

    def is_checkpoint(self, head: Generation) -> bool:
        """Whether the generation that the ref points at is provisional."""
        steps = head.generation - self.start
        return steps > 0 and not (self.every and steps % self.every == 0)


class Ref(NamedTuple):
    """What a name stands for."""

    id: str
    run: Run | None = None


class Edge(NamedTuple):
    rule: Rule
    level: int
    start: bytes
    steps: int
    end: bytes
    cost: int
    """Rough microseconds of work."""
    whole: bool = False
    """Whether it takes a whole state from the start of a run to its end."""
    commit: int = 0
    """The store's commit count when it was saved."""


class Move(NamedTuple):
    """A reflog entry as it is stored."""

    number: int
    operation: int
    """The number of the first entry that the same command made."""
    time: int
    command: str
    name: str
    old: Ref | None
    new: Ref | None
    cause: Literal["command", "run", "undo"] = "command"
    undone: bool = False
    tracking: bool = False
    """Whether the ref follows a remote. Only the deletion of such a ref, and its undoing, are logged."""


@dataclass(frozen=True)
class Progress:
    """Where a run or another computation is. Inside a jump, `generation` and `share` are estimates.

    `ref` names what is computed. Work that is not measured in generations has a `target` of 0.
    """

    ref: str
    generation: int
    target: int
    share: float
    rate: float
    """Generations a second, since this process took up the run."""
    population: int
    """At the last checkpoint."""
    memory: int
    seconds: float
    engine: str
    over_memory: bool
    """Whether the state alone needs more memory than the cap allows."""


def check_name(name: str) -> str:
    """The name, if a ref may have it."""
    part = r"\w[\w.+-]*"
    if len(name) > MAX_NAME_BYTES or not re.fullmatch(f"{part}(/{part})*", name) or ".." in name:
        problem = "is not a valid ref name"
    elif len(name.encode()) > MAX_NAME_BYTES:
        problem = "is too long for a ref name"
    else:
        return name
    raise InputError(
        f"{excerpt(name)} {problem}",
        f"use up to {MAX_NAME_BYTES} bytes of letters, digits and _ . + -, with / between parts;"
        " a part starts with a letter, a digit or _",
    )
