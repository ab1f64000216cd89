from mmap import mmap

def metas(file: mmap, page_size: int = 0) -> list[bytes]:
    """Copies of the two meta pages, the newer first, or nothing if the file is too short for them."""

def are_sound_metas(both: list[bytes], file_size: int) -> bool: ...
def is_sound(file: mmap, both: list[bytes]) -> bool:
    """Whether LMDB can safely use the last commit."""

def reached(file: mmap, page_size: int, meta: bytes) -> bytearray:
    """For each page, whether that commit's tree of records leads to it."""

def guess_page_size(file: mmap) -> int:
    """From the numbers that pages carry, since the meta pages may be lost."""

def entries(file: mmap, page_size: int, page_number: int) -> list[tuple[bytes, bytes]] | None:
    """The keys and values that a page lists. None if it is no well-formed page."""

def carve(file: mmap, page_size: int, page_number: int) -> list[tuple[bytes, bytes]]:
    """Whatever in a page looks like a key and a value, whether listed or not."""
