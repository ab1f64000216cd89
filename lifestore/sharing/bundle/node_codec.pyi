from collections.abc import Callable

def find(directory: memoryview, width: int, digest: bytes) -> int:
    """The row that has this hash, or -1."""

def encode_nodes(bodies: bytes, level: int, below: memoryview, width: int) -> bytes:
    """Encodes bodies of 288 bytes each. A child that is not in the directory `below` goes by its hash."""

def decode_nodes(
    data: bytes,
    level: int,
    below: memoryview,
    width: int,
    population_of: Callable[[int, bytes], int],
    add: Callable[[int, bytes, bytes, int], None],
) -> None:
    """Calls `add` with each node's level, hash, body and population. Raises ValueError if one is malformed.

    `population_of` is asked about each child that goes by its hash.
    """
