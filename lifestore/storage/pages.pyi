from collections.abc import Callable
from mmap import mmap

def newest_meta(file: mmap) -> bytes:
    """A copy of the meta page of the last commit, or nothing if the file has none."""

def read_pages(file: mmap, meta: bytes, emit: Callable[[bytes, bytes], None] | None = None) -> bool:
    """Whether LMDB can safely use that commit. Gives `emit` each key and value that can be reached."""
