"""What a node becomes after so many steps."""

from typing import NamedTuple

from ..rules import Rule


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
    parity: int = 0
    """1 if it starts from an odd generation of a rule that alternates."""
