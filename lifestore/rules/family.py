"""What every family of rules has: how a cell changes, on whatever grid."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

Colour = tuple[int, int, int]


class Family(ABC):
    """One rule of a family, less its grid. It is immutable, and known by its bytes."""

    tag: ClassVar[int]
    """The first byte of an encoded rule."""
    title: ClassVar[str]
    """What `Rule.family` and messages call the family."""

    states: int = 2
    range: int = 1
    """How far a cell sees."""
    least_side: int = 0
    """Of a bounded grid. Where it is not 0, no side can be infinite."""
    alternates: bool = False
    """Whether even and odd generations have different rules, as Golly runs B0 when it would flash."""

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    def name_in_files(self) -> str:
        """A name that Golly reads."""
        return self.name

    @property
    def colours(self) -> tuple[Colour, ...]:
        """Of states 1 and up, as Golly shows them. With none, a picture uses its own."""
        return gradient((255, 0, 0), (255, 255, 0), self.states - 1) if self.states > 2 else ()

    def check(self) -> None:  # noqa: B027
        """Raises RuleError if what decoding passes over is malformed."""

    @abstractmethod
    def encode(self) -> bytes: ...

    @classmethod
    @abstractmethod
    def decode(cls, data: bytes) -> tuple[Self, bytes]:
        """And the bytes that follow it. Raises ValueError if they are malformed."""


def gradient(first: Colour, last: Colour, count: int) -> tuple[Colour, ...]:
    """Halves round up. The bytes of a rule table depend on it."""

    def mixed(channel: int, place: int) -> int:
        steps = max(count - 1, 1)
        return first[channel] + (2 * (last[channel] - first[channel]) * place + steps) // (2 * steps)

    return tuple((mixed(0, place), mixed(1, place), mixed(2, place)) for place in range(count))
