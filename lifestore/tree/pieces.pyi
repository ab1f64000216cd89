def pieces_of(body: bytes) -> list[tuple[bytes, tuple[int, int, int, int]]]:
    """Each piece's body, and as bits its cells on the left, top, right and bottom edges."""
