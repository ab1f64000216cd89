"""The connected components of a state, whose cells may connect across a gap."""

from itertools import islice

from ..engine.context import new_context
from ..engine.watch import Task
from ..errors import InputError, LimitError
from ..model.arguments import checked_integer
from ..tree.components import Connections
from ..tree.geometry import bounding_box
from ..tree.planes import Planes
from ..tree.stencils import Stencils
from .results import checked_limit

MAX_DISTANCE = 1000


def components(layers: Planes, distance: int, limit: int) -> tuple[int, list[Planes]]:
    """How many there are, and up to `limit` of them by the top left corners of their boxes, row by row."""
    if (distance := checked_integer(distance, "a distance")) < 1:
        raise InputError("the distance has to be 1 or more", "with 1, cells connect if they touch")
    if distance > MAX_DISTANCE:
        raise LimitError(f"the distance is past the limit of {MAX_DISTANCE:,} cells", "use a shorter one")
    limit, context = checked_limit(limit), new_context()
    with context.watch.task(Task("connecting")):
        # Two cells are within the distance just when squares of that width, drawn from each, touch.
        squares = Stencils(context.poll, context.resources.memory).spread(layers[0], distance)
        connections = Connections(squares, context.poll)
        found = list(islice(connections.parts_of(layers), limit))
    return connections.count, sorted(found, key=lambda part: (bounding_box(part[0]) or ())[1::-1])
