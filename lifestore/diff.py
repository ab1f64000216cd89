"""The difference between two states."""

from dataclasses import dataclass
from typing import Any

from .model import box_json
from .pattern import Pattern
from .tree.geometry import Box


@dataclass(frozen=True)
class Diff:
    """`born` cells are live only `after`, and those that `died` only `before`. `bbox` holds both."""

    born: int
    died: int
    bbox: Box | None
    born_cells: Pattern
    died_cells: Pattern
    before: Pattern
    after: Pattern

    def to_json(self) -> dict[str, Any]:
        return {
            "born": str(self.born),
            "died": str(self.died),
            "bbox": box_json(self.bbox),
            "born_bbox": box_json(self.born_cells.bbox),
            "died_bbox": box_json(self.died_cells.bbox),
        }


def compare(before: Pattern, after: Pattern) -> Diff:
    born, died = after - before, before - after
    boxes = [box for box in (born.bbox, died.bbox) if box]
    bounds = zip((min, min, max, max), zip(*boxes, strict=True), strict=True)
    box = Box(*(pick(values) for pick, values in bounds)) if boxes else None
    return Diff(born.population, died.population, box, born, died, before, after)
