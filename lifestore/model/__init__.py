"""Generations, refs, runs and edges as values, with their bytes and invariants. No I/O."""

from .edge import Edge
from .generation import MAX_MESSAGE_BYTES, Generation, Kind, box_json
from .progress import Progress
from .ref import Move, Ref, Run, check_name

__all__ = [
    "MAX_MESSAGE_BYTES",
    "Edge",
    "Generation",
    "Kind",
    "Move",
    "Progress",
    "Ref",
    "Run",
    "box_json",
    "check_name",
]
