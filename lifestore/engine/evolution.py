"""A state that moves forward, on whichever stepper the chooser finds fastest, or that has a memo for it."""

from collections.abc import Callable, Iterator
from time import perf_counter

from ..model.memo import Memo
from ..rules import Rule, is_plain
from ..tree.forests.roots import Root
from ..tree.geometry import Box
from ..tree.node import Node
from .chooser import Chooser
from .contestant import Contestant
from .context import Context
from .conversion import Converter, load
from .edges import EdgeSource, Result
from .memos import landmarks
from .memos.keeper import Keeper, Spare, Work
from .stepper import Goal, Setup
from .steppers import StepperClasses


class Evolution:
    """The run starts at generation `origin`, and has `horizon` steps. The root is `elapsed` steps in."""

    def __init__(
        self,
        root: Node,
        rule: Rule,
        context: Context,
        edges: EdgeSource | None = None,
        origin: int = 0,
        elapsed: int = 0,
        horizon: int = 0,
        spare: Spare | None = None,
    ) -> None:
        self._context, self._horizon, self._setup = context, horizon, Setup(rule, context, edges, origin)
        self._steppers, self._memos = (
            StepperClasses(context.resources.engine, rule),
            edges.memos if edges else None,
        )
        self._keeper = Keeper(self._memos, root, self._steppers, context, spare)
        self._first = root, elapsed
        self._converter = Converter(context.resources, rule)
        self._reused_before = self._reported = 0
        self._noted_winner = ""
        memo = self._keeper.recall(0, origin + elapsed, origin + horizon, 0)
        self._start(lambda: load(root, rule, context), elapsed, memo)

    def _start(self, find_state: Callable[[], Root], position: int, memo: Memo | None) -> None:
        (root, first), threads = self._first, self._context.resources.threads
        marked = landmarks.marked(memo.forest, root) if memo and position == first else None
        if memo:
            memo.forest.poll = self._context.poll
        state = marked or (find_state().copied_to(memo.forest, threads=threads) if memo else find_state())
        self._chooser = Chooser(
            self._steppers,
            state,
            position,
            self._setup._replace(memo=memo),
            first=memo.stepper if memo else "",
            favourite=self._memos.winner if self._memos else lambda: "",
        )
        if marked and (foothold := landmarks.foothold_of(marked.forest, root, position)):
            self._chooser.leader.stepper.regain(foothold)

    @property
    def elapsed(self) -> int:
        """The steps of the run that are finished."""
        return self._chooser.leader.position

    @property
    def position(self) -> int:
        """Those, and an estimate of the jump in hand. It never falls."""
        stepper = self._chooser.leader.stepper
        self._reported = max(
            self._reported, stepper.position + (stepper.jump * int(stepper.share * 2**30) >> 30)
        )
        return self._reported

    @property
    def engine(self) -> str:
        return self._chooser.leader.name

    @property
    def converting_seconds(self) -> float:
        return self._chooser.leader.stepper.converting_seconds

    @property
    def is_native(self) -> bool:
        """Whether `root` is as cheap as on any stepper."""
        return self._chooser.leader.stepper.is_native or not is_plain(self._setup.rule)

    @property
    def memory(self) -> int:
        return (
            self._chooser.memory
            + self._converter.memory
            + (spare.memo.forest.memory if (spare := self._keeper.spare) else 0)
        )

    @property
    def over_cap(self) -> bool:
        return 2 * self._chooser.leader.stepper.least_memory > self._context.resources.memory

    @property
    def edges_reused(self) -> int:
        return self._reused_before + self._chooser.edges_reused

    @property
    def memo_bytes(self) -> tuple[int, int]:
        """Reused, and saved."""
        return self._keeper.bytes_reused, self._keeper.bytes_saved

    def advance(self, steps: int, between_slices: Callable[[], None] = lambda: None) -> None:
        """`between_slices` is called where it is safe to use `root` and `harvest`."""
        keeper, origin = self._keeper, self._setup.origin
        stop, before = self.elapsed + steps, keeper.pace.seconds
        self._horizon = max(self._horizon, stop)
        while self.elapsed < stop:
            generation, target = origin + self.elapsed, origin + self._horizon
            if memo := keeper.recall(keeper.pace.seconds - before, generation, target, self._chooser.memory):
                self._reused_before = self.edges_reused
                self._start(lambda: self._chooser.leader.stepper.state, self.elapsed, memo)
                continue  # Another may follow it.
            pause = stop if keeper.next_memo_at is None else min(stop, keeper.next_memo_at - origin)
            self._work_a_slice(Goal(pause, steps, self._horizon))
            self._context.poll()
            between_slices()
            if self.elapsed < stop:
                self.save_memo("middle")

    def _work_a_slice(self, goal: Goal) -> None:
        chooser, leader, started = self._chooser, self._chooser.leader, perf_counter()
        chooser.work(goal)
        self._keeper.pace.seconds += perf_counter() - started
        if chooser.leader is not leader and (work := self._work_of(leader)):
            self._keeper.save(work, leader.stepper.shrink, "stop")
        # Tables that the chooser has dropped are not to be held here.
        self._keeper.keep_only_for([each.stepper.tables for each in chooser.contestants])
        self._converter.keep_only_for(chooser.leader.stepper.tables)

    def root(self, records: dict[bytes, bytes] | None = None) -> Node:
        """The state after `elapsed` steps. It loads from `records`, which gets the nodes it lacks."""
        generation = self._setup.origin + self.elapsed

        def conversion(state: Root, meanwhile: Callable[[], None]) -> Node:
            def poll() -> None:
                self._context.poll()
                meanwhile()

            root = state.to_node(records) if state.forest.radix == 3 else None
            if root is None and self._memos and not state.forest.has_states:
                root = landmarks.from_landmark(state, generation, self._memos.state, poll)
            if root is None:
                root = self._converter.to_node(state, records, poll)
            if foothold := self._chooser.leader.stepper.foothold:
                landmarks.mark_foothold(foothold, root, self.elapsed)
            landmarks.mark(state, root, generation)
            self._keeper.note_state(root)
            return root

        self._mark_first_state(self._chooser.leader)
        return self._chooser.convert(conversion)

    def measure(self) -> tuple[int, Box | None]:
        """The population and bounding box after `elapsed` steps, with nothing converted."""
        return self._chooser.leader.stepper.state.measure()

    def _mark_first_state(self, contestant: Contestant) -> None:
        root, position = self._first
        if contestant.first_position == position and (state := contestant.stepper.first_state):
            landmarks.mark(state, root, self._setup.origin + position)

    def _work_of(self, contestant: Contestant) -> Work | None:
        self._mark_first_state(contestant)
        span = self._setup.origin + contestant.first_position, self._setup.origin + contestant.position
        return Work(contestant.name, tables, span) if (tables := contestant.stepper.tables) else None

    def save_memo(self, moment: str) -> None:
        """If that is due at this moment (see `Pace`). After `root`, the memo holds that state too."""
        leader = self._chooser.leader
        if self._memos and self._chooser.has_chosen and self._noted_winner != leader.name:
            self._memos.note_winner(leader.name)
            self._noted_winner = leader.name
        if work := self._work_of(self._chooser.leader):
            self._keeper.save(work, leader.stepper.shrink, moment)

    def finish(self, moment: str = "end") -> None:
        """Saves what is not in a memo yet, and leaves the tables to whatever is computed next."""
        self.save_memo(moment)
        if work := self._work_of(self._chooser.leader):
            self._keeper.leave(work)

    def spare(self, patience: float = 0.0) -> Spare | None:
        """The best tables that it has, for a later evolution. This one is of no more use."""
        keeper, work = self._keeper, self._work_of(self._chooser.leader)
        if keeper.spare:
            return keeper.spare._replace(patience=patience)
        return Spare(keeper.memo_of(work), keeper.pace, patience) if work else None

    def harvest(self, is_stored: Callable[[bytes], object], records: dict[bytes, bytes]) -> Iterator[Result]:
        """Finished inner edges, costliest first. Each adds the nodes it needs to `records`."""
        for contestant in self._chooser.contestants:
            yield from contestant.stepper.harvest(is_stored, records)
