"""The list of steppers. A new one is a folder here that exports a `Stepper`, and a line below."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .stepper import Stepper

# By the name that `--engine` takes. A run starts on the first.
_CLASSES = {
    "9-ary": "nine_ary.NineAry",
    "radix-2": "radix_2.Radix2",
    "tiles": "tiles.Tiles",
    "streams": "streams.Streams",
}

ENGINES = ("auto", *_CLASSES)


class StepperClasses(Mapping[str, "type[Stepper]"]):
    """Those that an `--engine` allows. Each loads when it is asked for, so that a short command is quick."""

    def __init__(self, engine: str) -> None:
        self._places = {name: place for name, place in _CLASSES.items() if engine in ("auto", name)}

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
