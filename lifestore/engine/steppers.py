"""The list of steppers. A new one is a folder here that exports a `Stepper`, and a line below."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .stepper import Stepper

# By the name that `--engine` takes. A run starts on the first, and tries the others in this order.
_CLASSES = {
    "9-ary": "nine_ary.NineAry",
    "radix-2": "radix_2.Radix2",
    "tiles": "tiles.Tiles",
    "streams": "streams.Streams",
}

ENGINES = ("auto", *_CLASSES)


def stepper_classes(engine: str) -> dict[str, "type[Stepper]"]:
    """Those that an `--engine` allows. They load only now, so that a short command starts quickly."""
    places = {name: place.split(".") for name, place in _CLASSES.items() if engine in ("auto", name)}
    return {
        name: getattr(import_module(f".{folder}", __package__), member)
        for name, (folder, member) in places.items()
    }
