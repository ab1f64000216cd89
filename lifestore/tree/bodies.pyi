from typing import final

@final
class Bodies:
    """A source of one tree that this process has just hashed, for nodes that may never be stored."""

    @property
    def memory(self) -> int: ...
