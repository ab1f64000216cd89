"""A name for a pattern's cells that does not depend on where they are. It must never change."""

from blake3 import blake3

from ..tree.geometry import bounding_box
from ..tree.planes import Planes
from .orientations import SYMMETRIES, moved, turned


def at_origin(layers: Planes) -> Planes:
    box = bounding_box(layers[0])
    return moved(layers, -box.xmin, -box.ymin) if box else layers


def _digest(layers: Planes) -> str:
    roots = b"".join(plane.level.to_bytes(2, "big") + plane.hash for plane in at_origin(layers))
    return blake3(b"lifestore digest" + roots).hexdigest()


def digest(layers: Planes, ignore_orientation: bool) -> str:
    if not ignore_orientation:
        return _digest(layers)
    return min(map(_digest, {turned(layers, orientation) for orientation in SYMMETRIES}))
