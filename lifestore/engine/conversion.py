"""A stepper's states as trees of the store, with no more converting than each needs."""

from collections.abc import Callable

from ..tree.forests.forest import Forest
from ..tree.forests.resample import Resampler
from ..tree.forests.roots import Root
from ..tree.node import Node
from .resources import Resources

_ALWAYS_KEPT = 32 << 20


class Converter:
    """It keeps the last states' 9-ary nodes and hashes, so that a later one costs what is new in it."""

    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._resampler: Resampler | None = None

    @property
    def memory(self) -> int:
        return self._resampler.memory + self._resampler.target.memory if self._resampler else 0

    def keep_only_for(self, tables: Forest | None) -> None:
        if self._resampler and self._resampler.source is not tables:
            self._resampler = None

    def to_node(self, state: Root, records: dict[bytes, bytes] | None, poll: Callable[[], None]) -> Node:
        resampler, self._resampler = self._resampler, None
        if not (resampler and resampler.source is state.forest and resampler.is_current):
            resampler = Resampler(state.forest, Forest(3))
        resampler.target.poll = poll
        try:
            return state.resampled(resampler, threads=self._resources.threads).to_node(records)
        finally:
            resampler.target.poll, self._resampler = None, resampler
            if self.memory > min(max(_ALWAYS_KEPT, state.forest.memory // 4), self._resources.memory // 16):
                self._resampler = None
