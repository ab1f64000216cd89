"""A state that moves forward, on whichever stepper the chooser finds fastest."""

from collections.abc import Callable, Iterator
from time import perf_counter

from ..rules import Rule
from ..tree.forests.forest import Forest
from ..tree.forests.roots import Root
from ..tree.node import Node
from .chooser import Chooser
from .context import Context
from .edges import EdgeSource, Result
from .stepper import Goal, Setup
from .steppers import stepper_classes


class Evolution:
    """`elapsed` is how far into a run the root is, and `horizon` how long the run is, in steps.

    `last_engine` is the stepper that led when the run was stopped, and leads again.
    """

    def __init__(
        self,
        root: Node,
        rule: Rule,
        context: Context,
        edges: EdgeSource | None = None,
        elapsed: int = 0,
        horizon: int = 0,
        last_engine: str = "",
    ) -> None:
        self._context, self._horizon = context, horizon
        steppers, started = stepper_classes(context.resources.engine), perf_counter()
        state = Root.load(Forest(3, context.poll), root)
        self._chooser = Chooser(
            steppers, state, elapsed, Setup(rule, context, edges), last_engine, perf_counter() - started
        )

    @property
    def elapsed(self) -> int:
        """The steps of the run that are finished."""
        return self._chooser.furthest.position

    @property
    def position(self) -> int:
        """Those, and an estimate of the jump in hand."""
        stepper = self._chooser.leader.stepper
        return max(self.elapsed, stepper.position + (stepper.jump * int(stepper.share * 2**30) >> 30))

    @property
    def engine(self) -> str:
        return self._chooser.leader.name

    @property
    def is_native(self) -> bool:
        """Whether `root` is cheap."""
        return self._chooser.leader.stepper.is_native

    @property
    def memory(self) -> int:
        return self._chooser.memory

    @property
    def over_cap(self) -> bool:
        return 2 * self._chooser.leader.stepper.least_memory > self._context.resources.memory

    @property
    def edges_reused(self) -> int:
        return self._chooser.edges_reused

    def advance(self, steps: int, between_slices: Callable[[], None] = lambda: None) -> None:
        """`between_slices` is called where it is safe to use `root` and `harvest`."""
        stop = self.elapsed + steps
        self._horizon = max(self._horizon, stop)
        goal = Goal(stop, steps, self._horizon)
        while self.elapsed < stop:
            self._chooser.work(goal)
            self._context.poll()
            between_slices()

    def root(self, records: dict[bytes, bytes] | None = None) -> Node:
        """The state after `elapsed` steps. It loads from `records`, which gets the nodes it lacks."""

        def conversion(state: Root, meanwhile: Callable[[], None]) -> Node:
            def poll() -> None:
                self._context.poll()
                meanwhile()

            return (state if state.forest.radix == 3 else state.copied_to(Forest(3, poll))).to_node(records)

        return self._chooser.convert(conversion)

    def harvest(self, is_stored: Callable[[bytes], object], records: dict[bytes, bytes]) -> Iterator[Result]:
        """Finished inner edges, costliest first. Each adds the nodes it needs to `records`."""
        for contestant in self._chooser.contestants:
            yield from contestant.stepper.harvest(is_stored, records)
