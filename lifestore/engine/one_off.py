"""One state some steps on, for a caller that has no history: `Pattern.evolve`."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING

from ..rules import Rule, is_plain, parity
from ..tree.node import Node
from ..tree.squares import squares_of
from .context import is_engine_chosen, new_context
from .kernel.kernels import kernel_for
from .tiles import small

if TYPE_CHECKING:
    from .edges import EdgeSource
    from .trajectory import Trajectory

_FEW_SQUARES, _FEW_STEPS = 64, 1 << 17
# What is not done in so long, or on course to be in so many times as long, is worth a choice of stepper.
_SHORT_SECONDS, _PATIENCE = 0.002, 16


class _Last(threading.local):
    """The thread's last long run with no store, so that the next goes on from it or uses its tables."""

    trajectory: Trajectory | None = None
    places: dict[tuple[Node, Rule, int], int]
    """The steps into it of its first state and its latest."""


_last = _Last()


def evolved(root: Node, rule: Rule, generation: int, steps: int, edges: EdgeSource | None) -> Node:
    is_short = steps <= _FEW_STEPS and is_plain(rule) and not is_engine_chosen()
    if is_short and (squares := squares_of(root, _FEW_SQUARES)):
        plane = small.plane_of(squares, kernel_for(rule))
        done = small.advance(plane, steps, _SHORT_SECONDS)
        if steps // _PATIENCE <= done < steps:
            done += small.advance(plane, steps - done, _PATIENCE * _SHORT_SECONDS)
        if done == steps:
            return small.squares_on(plane).root()
    return _by_trajectory(root, rule, generation, steps, edges)


def _by_trajectory(root: Node, rule: Rule, generation: int, steps: int, edges: EdgeSource | None) -> Node:
    from .trajectory import Trajectory

    context = new_context()
    if edges:  # Its store keeps the tables.
        trajectory = Trajectory(root, rule, context, edges, generation)
        end = trajectory.at(steps, "evolving")
        trajectory.finish()
        return end
    earlier, _last.trajectory, start = _last.trajectory, None, (root, rule, parity(rule, generation))
    if earlier and start in _last.places and earlier.go_on_with(context):
        trajectory, taken = earlier, _last.places[start]
        start = next(iter(_last.places))
    else:
        trajectory, taken = Trajectory(root, rule, context, None, generation, earlier), 0
    end = trajectory.at(taken + steps, "evolving")
    trajectory.release(context.resources.memory // 4)
    _last.trajectory, _last.places = trajectory, {start: 0}
    _last.places.setdefault((end, rule, parity(rule, generation + steps)), taken + steps)
    return end
