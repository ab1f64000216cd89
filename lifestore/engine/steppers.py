"""The list of steppers. A new one is a folder here that exports a `Stepper`, and a line below."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import TYPE_CHECKING

from ..rules.rule import Rule, is_plain, runs_on_bits

if TYPE_CHECKING:
    from .stepper import Stepper

# By the name that `--engine` takes. A run starts on the first.
_CLASSES = {
    "9-ary": "nine_ary.NineAry",
    "radix-2": "radix_2.Radix2",
    "tiles": "tiles.Tiles",
    "streams": "streams.Streams",
}

# Inner edges have no parity, so where a rule alternates the 9-ary tree has no use.
_ALTERNATING_CLASSES = {name: _CLASSES[name] for name in ("radix-2", "tiles")}
# The other rules have a byte for a cell. A grid's edge or a longer range leaves only the tiles.
_BYTE_CLASSES = {"radix-2": "radix_2.Radix2", "tiles": "byte_tiles.ByteTiles"}

ENGINES = ("auto", *_CLASSES)


class StepperClasses(Mapping[str, "type[Stepper]"]):
    """The one that `--engine` names if it can run the rule, and else all that can.

    Each loads when it is asked for, so that a short command is quick.
    """

    def __init__(self, engine: str, rule: Rule) -> None:
        places = _CLASSES if is_plain(rule) else _ALTERNATING_CLASSES if runs_on_bits(rule) else _BYTE_CLASSES
        engine = "tiles" if rule.grid or rule._family.range > 1 else engine
        self._places = {engine: places[engine]} if engine in places else places

    def __getitem__(self, name: str) -> "type[Stepper]":
        folder, member = self._places[name].split(".")
        found: type[Stepper] = getattr(import_module(f".{folder}", __package__), member)
        return found

    def __contains__(self, name: object) -> bool:
        return name in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)
