"""The tile stepper, for where little repeats and hashing is waste. plane.pyx has the idea."""

from functools import partial

from ...errors import LimitError
from ...tree.forests.forest import Forest
from ...tree.forests.roots import Root
from ..kernel.kernels import kernel_for
from ..stepper import Goal, Setup, Stepper
from ..threads import run_together
from . import trees
from .plane import Plane
from .squeezing import MOST_STEPS, Squeezed


class Tiles(Stepper):
    is_native = True

    def __init__(self, state: Root, position: int, setup: Setup) -> None:
        super().__init__(state, position, setup)
        self._setup = setup
        self.take_over(state, position)

    def take_over(self, state: Root, position: int) -> None:
        resources, poll = self._setup.context.resources, self._setup.context.poll
        state = state if state.forest.radix == 3 else state.copied_to(Forest(3, poll))
        most = max(resources.memory, 1 << 30)
        if trees.memory_for(*state, most) > most:
            raise LimitError(
                "this state has too many cells for the tile stepper", "use --engine auto, or allow more --memory"
            )
        self._squeezed, self._plane = Squeezed(state), Plane(
            kernel_for(self._setup.rule, resources.instructions), resources.threads
        )
        trees.load(self._plane, *self._squeezed.state)
        self.position = self._loaded_at = position
        self._state: Root | None = None

    @property
    def state(self) -> Root:
        if self._state is None:
            forest = Forest(3, self._setup.context.poll)
            self._state = self._squeezed.opened(Root(forest, *trees.to_tree(self._plane, forest)))
        return self._state

    @property
    def memory(self) -> int:
        return self._plane.memory

    @property
    def least_memory(self) -> int:
        return self._plane.memory // 2

    def work(self, goal: Goal, seconds: float, memory: int) -> None:
        if self.position - self._loaded_at > MOST_STEPS // 2:
            self.take_over(self.state, self.position)
        plane, steps = self._plane, goal.stop - self.position
        threads = plane.open_slice(min(steps, MOST_STEPS // 2), seconds)
        run_together([partial(plane.run, thread) for thread in range(threads)], plane.start)
        self.position, self._state = self.position + plane.close_slice(), None
        if plane.is_asleep:
            rest = goal.stop - self.position
            self.position += rest - rest % plane.stride
