"""A `table` is 0 for the leaves and 1 for the nodes. `noted` has a byte for each node: whether its result is.

Between collections records are only added, but a node's result may be filled in long after the node.
"""

from .forest import Forest

def record_sizes(forest: Forest) -> tuple[int, int]: ...
def seal(forest: Forest) -> tuple[int, int]:
    """Counts the records, and sees to it that later ones come after them all."""

def make_room(forest: Forest, leaves: int, nodes: int) -> None:
    """Gives a new forest so many blank records, to be read into and then indexed."""

def view(forest: Forest, table: int, start: int, end: int) -> memoryview:
    """The records themselves. It is good only until a record is added."""

def index(forest: Forest, table: int, start: int, end: int) -> None:
    """Threads may do this for different records at once."""

def note_results(forest: Forest, start: int, end: int, noted: bytearray) -> None: ...
def late_results(forest: Forest, end: int, noted: bytearray) -> bytearray:
    """Pairs of a node before `end` and its result, for those not noted yet. It notes them."""

def set_results(forest: Forest, data: bytes, noted: bytearray) -> None: ...
