import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import click

import lifestore
from lifestore import Edit, Pattern

from ..options import POINT, REGION, Parsed, json_option, mention_checkpoint, open_store
from ..output import note, print_json, summary
from ..progress import progress_shown

_MODES = ["or", "xor", "and", "subtract"]
_ANGLES = ["90", "180", "270"]
_CHANGES: dict[str, Callable[[Edit, Any], Edit]] = {
    "set": Edit.set,
    "clear": Edit.clear,
    "crop": Edit.crop,
    "shift": lambda edit, distance: edit.shift(*distance),
    "rotate": lambda edit, angle: edit.rotate(int(angle)),
    "flip": Edit.flip,
    "rule": Edit.rule,
}


@dataclass
class _Placement:
    """A `--place`, and the options that follow it."""

    source: str
    orientations: list[Any] = field(default_factory=list)
    at: tuple[int, int] | None = None
    mode: Any = None

    def added_to(self, edit: Edit, store: lifestore.Store) -> Edit:
        return edit.place(self._load(store), at=self.at, orient=self.orientations, mode=self.mode or "or")

    def _load(self, store: lifestore.Store) -> Pattern:
        if self.source == "-":
            return Pattern.read(sys.stdin.buffer)
        name = re.split("[~@]", self.source)[0]
        if name in store.refs() or name in store.refs(tracking=True):
            return store.pattern(self.source)
        try:
            return Pattern.read(self.source)
        except lifestore.NotFoundError as error:
            if re.fullmatch("[0-9a-fA-F]{4,64}", name) or name not in ("", self.source):
                return store.pattern(self.source)
            raise lifestore.NotFoundError(
                error.message.replace("no file", "no ref, file", 1), error.hint
            ) from None


def _area(text: str) -> Any:
    """A rectangle, or one cell."""
    return POINT(text) * 2 if text.count(",") == 1 else REGION(text)


_AREA = Parsed("x,y[,xmax,ymax]", _area)


class _InOrder(click.Command):
    """Remembers the order in which options were typed, which click forgets."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[__name__] = [parameter.name for parameter in self.make_parser(ctx).parse_args(list(args))[2]]
        return super().parse_args(ctx, args)


def _steps(order: list[str], values: dict[str, tuple[Any, ...]]) -> list[tuple[str, Any]]:
    remaining = {name: iter(given) for name, given in values.items()}
    steps: list[tuple[str, Any]] = []
    for name, value in [(name, next(remaining[name])) for name in order if name in values]:
        if name == "place" or name in _CHANGES:
            steps.append((name, _Placement(value) if name == "place" else value))
        elif not steps or steps[-1][0] != "place":
            raise click.UsageError(f"--{name} has to follow the --place that it is for.")
        elif name == "orient":
            steps[-1][1].orientations.append(value)
        elif getattr(steps[-1][1], name) is not None:
            raise click.UsageError(f"One --place takes one --{name}. Repeat the --place as well.")
        else:
            setattr(steps[-1][1], name, value)
    if not steps:
        raise click.UsageError("Give a change, such as --place glider --at 10,10.")
    return steps


@click.command("edit", cls=_InOrder)
@click.argument("ref")
@click.option(
    "--place", multiple=True, metavar="SOURCE", help="Add a revision, file, built-in pattern or apgcode."
)
@click.option("--at", multiple=True, type=POINT, help="After --place: where its top left corner goes.")
@click.option(
    "--orient",
    multiple=True,
    type=click.Choice([*_ANGLES, "flip-x", "flip-y"]),
    help="After --place: turn it clockwise, or mirror it.",
)
@click.option(
    "--mode",
    multiple=True,
    type=click.Choice(_MODES),
    help="After --place: how it combines. Default: or.",
)
@click.option("--set", multiple=True, type=_AREA, help="Make a cell or a rectangle live.")
@click.option("--clear", multiple=True, type=_AREA, help="Make a cell or a rectangle dead.")
@click.option("--crop", multiple=True, type=REGION, help="Keep only this rectangle.")
@click.option("--shift", multiple=True, type=POINT, metavar="DX,DY", help="Move everything right and down.")
@click.option("--rotate", multiple=True, type=click.Choice(_ANGLES), help="Turn everything clockwise.")
@click.option(
    "--flip", multiple=True, type=click.Choice("xy"), help="Swap left and right (x), or top and bottom (y)."
)
@click.option("--rule", multiple=True, type=Parsed("rule", lifestore.Rule.parse), help="Change the rule.")
@click.option("--as", "new_ref", metavar="NEW", help="Leave REF alone, and start this ref from it.")
@click.option("-m", "--message", default="", help="A message for the new generation.")
@json_option
def command(ref: str, new_ref: str | None, message: str, as_json: bool, **changes: tuple[Any, ...]) -> None:
    """Place, clear, move and turn cells.

    \b
      lifestore edit gun@10^6 --as hit --place glider --at -20,-30
      lifestore edit soup --clear 0,0,99,99 --set 50,50
      lifestore edit ship --rotate 90 --shift 1e6,0 --rule HighLife

    Changes apply in the order typed, and together make one generation with the same number.
    x grows right and y grows down, and a rectangle includes its bounds.
    Turning and mirroring keep the top left corner of the bounding box where it is.
    """
    steps = _steps(click.get_current_context().meta[__name__], changes)
    store = open_store()
    if new_ref:
        mention_checkpoint(store, ref)

    def change(original: Pattern) -> Pattern:
        edit = Edit()  # Made only now, so that a wrong ref is refused before a large file is read.
        for name, value in steps:
            edit = value.added_to(edit, store) if name == "place" else _CHANGES[name](edit, value)
        if (cells := edit(original)) == original:
            note("the edit leaves the cells and the rule as they were")
        return cells

    with progress_shown():
        generation = store.edit(ref, change, message, new_ref)
    if as_json:
        print_json(generation.to_json())
    else:
        print(summary(new_ref or ref, generation))
