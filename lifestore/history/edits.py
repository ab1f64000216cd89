"""Changes to a pattern as values, and the edit generation that one makes."""

from __future__ import annotations

import operator
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal, final

from ..errors import InputError
from ..model import Generation, Ref
from ..model.encoding import new_generation
from ..pattern import Pattern, PatternWarning, Region, checked_box, checked_cell
from ..rules import LIFE, Rule
from ..storage.database import Database
from . import refs
from .commits import commit
from .lineage import Revision
from .revisions import pattern_of, resolve

Mode = Literal["or", "xor", "and", "subtract"]
Orientation = Literal["90", "180", "270", "flip-x", "flip-y"]

_MODES = {"or": operator.or_, "xor": operator.xor, "and": operator.and_, "subtract": operator.sub}
_ORIENTATIONS: dict[str, Callable[[Pattern], Pattern]] = {
    **{str(angle): operator.methodcaller("rotate", angle) for angle in (90, 180, 270)},
    **{f"flip-{axis}": operator.methodcaller("flip", axis) for axis in "xy"},
}


def _place(cells: Pattern, placed: Pattern, mode: Mode) -> Pattern:
    if placed.rule not in (cells.rule, LIFE):
        doubt = f"the placed pattern was made for {placed.rule}, and will run under {cells.rule}"
        warnings.warn(doubt, PatternWarning, stacklevel=3)
    result: Pattern = _MODES[mode](cells, placed)
    return result


_OPERATIONS: dict[str, Callable[..., Pattern]] = {
    "place": _place,
    "set": lambda cells, region: cells.clear(region) | Pattern.rectangle(region),
    "clear": Pattern.clear,
    "crop": Pattern.crop,
    "shift": Pattern.shift,
    "rotate": Pattern.rotate,
    "flip": Pattern.flip,
    "rule": lambda cells, rule: cells.replace(rule=rule),
}


@final
@dataclass(frozen=True, repr=False)
class Edit:
    """Changes, in order, as an immutable value. Call it on a Pattern, or give it to `Store.edit`.

    Each method gives an edit with one more change: `Edit().clear(region).place(glider, at=(0, 0))`.
    """

    _changes: tuple[tuple[str, tuple[Any, ...]], ...] = ()

    def _then(self, name: str, *arguments: Any) -> Edit:
        return Edit((*self._changes, (name, arguments)))

    def place(
        self,
        pattern: Pattern,
        *,
        at: tuple[int, int] | None = None,
        orient: Orientation | Iterable[Orientation] = (),
        mode: Mode = "or",
    ) -> Edit:
        """Turns a pattern, moves its top left corner `at` a cell, and combines it with what is there."""
        if not isinstance(pattern, Pattern):
            raise InputError(
                f"cannot place a {type(pattern).__name__}", "get a Pattern from Pattern.read(name)"
            )
        if mode not in _MODES:
            raise InputError(f"there is no mode {str(mode)[:60]!r}", "use " + ", ".join(_MODES))
        for how in [orient] if isinstance(orient, str | int) else orient:
            if str(how) not in _ORIENTATIONS:
                raise InputError(
                    f"there is no orientation {str(how)[:60]!r}", "use " + ", ".join(_ORIENTATIONS)
                )
            pattern = _ORIENTATIONS[str(how)](pattern)
        return self._then("place", pattern if at is None else pattern.at(*checked_cell(at)), mode)

    def set(self, region: Region) -> Edit:
        """Makes every cell of a region live."""
        return self._then("set", checked_box(region))

    def clear(self, region: Region) -> Edit:
        return self._then("clear", checked_box(region))

    def crop(self, region: Region) -> Edit:
        return self._then("crop", checked_box(region))

    def shift(self, dx: int, dy: int) -> Edit:
        Pattern().shift(dx, dy)  # A bad argument is refused now, and not when the edit is made.
        return self._then("shift", dx, dy)

    def rotate(self, degrees: int) -> Edit:
        Pattern().rotate(degrees)
        return self._then("rotate", degrees)

    def flip(self, axis: Literal["x", "y"]) -> Edit:
        Pattern().flip(axis)
        return self._then("flip", axis)

    def rule(self, rule: str | Rule) -> Edit:
        return self._then("rule", Rule.parse(rule))

    def __call__(self, pattern: Pattern) -> Pattern:
        if not isinstance(pattern, Pattern):
            raise InputError(f"cannot edit a {type(pattern).__name__}", "give a Pattern, or use Store.edit")
        for name, arguments in self._changes:
            pattern = _OPERATIONS[name](pattern, *arguments)
        return pattern

    def __repr__(self) -> str:
        return f"<Edit: {', '.join(name for name, _ in self._changes) or 'no change'}>"


def add_edit(
    database: Database, name: str, change: Callable[[Pattern], Pattern], message: str, new_ref: str | None
) -> Generation:
    with database.read() as snapshot:
        old = refs.existing(snapshot, name) if new_ref is None else None
        refs.check_idle(name, old)
        if new_ref is not None:
            refs.check_free(snapshot, new_ref)
    base = resolve(database, name if old is None else old.id)
    changed, parent = change(pattern_of(database, base)), base.generation
    if not isinstance(changed, Pattern):
        raise InputError(f"the change gave a {type(changed).__name__}", "it has to return a Pattern")
    edited = new_generation("edit", changed.rule, changed._root, parent.generation, parent.id, message)
    command = f"edit {name}" + (f" --as {new_ref}" if new_ref else "")
    made = [*base.computed(), Revision(edited, changed._root)]
    commit(database, made, [(new_ref or name, old, Ref(edited.id))], command)
    return edited
