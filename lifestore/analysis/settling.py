"""Whether a state has settled, and when it first did. docs/analysis.md has the definition."""

from collections import Counter

from ..engine.context import Context
from ..engine.trajectory import Trajectory
from ..rules import Rule
from ..tree.node import Node
from . import sparse
from .ash import take_apart


def is_settled(root: Node, rule: Rule, context: Context) -> bool:
    """True only if it is proved that periodic objects and ships, which never meet, are all there is."""
    return take_apart(root, rule, context) is not None


def first_settled(
    unsettled: Node, rule: Rule, steps: int, settled: Node, context: Context
) -> tuple[int, Node]:
    """The least number of steps that settles a state, and the result. After `steps` it is `settled`."""
    low, high, trajectory = 0, steps, Trajectory(unsettled, rule, context.shared_by(2))
    orbits = Counter(body.orbit for body in take_apart(settled, rule, context) or ())

    def is_settled_at(time: int, root: Node) -> bool:
        # A settled state is the final ash run backwards, so its population alone rules out most others.
        phases = ((orbit.phases[(time - steps) % orbit.period], count) for orbit, count in orbits.items())
        expected = sum(sparse.population(shape) * count for (shape, _, _), count in phases)
        return root.population == expected and is_settled(root, rule, context)

    while high - low > 1:
        middle = (low + high) // 2
        root = trajectory.at(middle)
        if is_settled_at(middle, root):
            high, settled = middle, root
        else:
            low = middle
            trajectory.keep_latest()
    return high, settled
