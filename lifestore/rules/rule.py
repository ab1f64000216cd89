"""The rule as a value."""

from typing import final

from ..errors import RuleError
from .naming import name_of
from .tables import BIRTH, MOORE, SURVIVAL, by_count

_TWO_STATES_3X3 = 1
_UNBOUNDED_PLANE = 0
NEWER_RELEASE = "a newer lifestore may have written it"


@final
class Rule:
    """A two-state rule on the 3×3 neighbourhood, without B0. Two spellings of one rule are equal.

    `Rule.parse("HighLife")` makes one, and `str(rule)` is its canonical name, `B36/S23`.
    """

    __slots__ = ("_table",)

    def __init__(self, table: int) -> None:
        if not isinstance(table, int) or not 0 <= table < 1 << 512:
            raise RuleError(
                "a rule's table is an integer of 512 bits", "for a name, use Rule.parse('B3/S23')"
            )
        if table & 1:
            from .parsing import unsupported

            raise unsupported(name_of(table), "B0 rules")
        self._table = table

    @property
    def table(self) -> int:
        """Bit i is the next state of neighbourhood i: NW=256 N=128 NE=64 W=32 centre=16 E=8 SW=4 S=2 SE=1."""
        return self._table

    @classmethod
    def parse(cls, text: "str | Rule") -> "Rule":
        """The rule of a name such as `B3/S23`, `23/3`, `B3/S2-i34q`, `B2/S34H`, `MAP…` or `Day & Night`."""
        if isinstance(text, Rule):
            return text
        if not isinstance(text, str):
            raise RuleError(f"a rule is a name, not a {type(text).__name__}", "write it like 'B3/S23'")
        from .parsing import table_of

        return cls(table_of(text))

    def encode(self) -> bytes:
        """The canonical bytes: the family, the table, and the grid."""
        return bytes([_TWO_STATES_3X3]) + self._table.to_bytes(64, "little") + bytes([_UNBOUNDED_PLANE])

    @classmethod
    def decode(cls, data: bytes) -> "Rule":
        if data and data[0] != _TWO_STATES_3X3:
            raise RuleError(f"rules of family {data[0]} are not supported", NEWER_RELEASE)
        if len(data) > 65 and data[65] != _UNBOUNDED_PLANE:
            raise RuleError(f"bounded grids (here of kind {data[65]}) are not supported", NEWER_RELEASE)
        if len(data) != 66:
            raise RuleError(f"an encoded rule is 66 bytes, not {len(data)}", "the data is damaged")
        if data[1] & 1:
            raise RuleError("B0 rules are not supported", NEWER_RELEASE)
        return cls(int.from_bytes(data[1:65], "little"))

    def __eq__(self, other: object) -> bool:
        return self._table == other._table if isinstance(other, Rule) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._table)

    def __str__(self) -> str:
        return name_of(self._table)

    def __repr__(self) -> str:
        return f"Rule.parse({str(self)!r})"


_COUNTS = by_count(MOORE)
LIFE = Rule(_COUNTS[3] << BIRTH | (_COUNTS[2] | _COUNTS[3]) << SURVIVAL)
