"""The two forms in which the engine takes a rule table. Cells are numbered 0 to 8, row by row from NW."""

from array import array
from typing import NamedTuple


class Tree(NamedTuple):
    """`at = root`, then `at = nodes[at + state[cell]]` for each cell in order. The last is the new state."""

    order: tuple[int, ...]
    nodes: "array[int]"
    root: int


class Transitions(NamedTuple):
    """`masks` is [9 cells][states][words] of little-endian 64-bit words, and has at least one word a row.

    Bit t is set if transition t takes that state in that cell. The lowest bit in the AND of nine rows picks
    `outputs[t]`, and with none the cell keeps its state.
    """

    words: int
    masks: bytes
    outputs: bytes
