from collections.abc import Callable

GENERATION_TAG: bytes

def pack(*fields: bytes | str | int) -> bytes:
    """Fields one after another, each behind its length. An integer is signed and as short as can be."""

def unpack(data: bytes) -> list[bytes]: ...
def integer(field: bytes, least: int = ..., most: int = ...) -> int: ...
def follow_parents(
    get: Callable[[bytes], bytes | None],
    keys: list[bytes],
    numbers: list[int],
    least_number: int,
    most_keys: int,
) -> None:
    """Adds the number of the last key's generation, then its parent's key, and so on. It checks no hash.

    It stops at the import, at a number that is low enough, or once there are `most_keys` numbers.
    """
