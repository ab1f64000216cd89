"""Refs, their runs, and the reflog's entries."""

import re
from typing import Literal, NamedTuple

from ..errors import InputError, excerpt
from .generation import Generation

MAX_NAME_BYTES = 200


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
