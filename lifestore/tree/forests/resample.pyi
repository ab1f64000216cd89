from .forest import Forest

class Resampler:
    def __init__(self, source: Forest, target: Forest) -> None: ...
    @property
    def source(self) -> Forest: ...
    @property
    def target(self) -> Forest: ...
    @property
    def is_current(self) -> bool:
        """False once either forest has been collected."""
    @property
    def memory(self) -> int:
        """Besides that of the forests."""
    def square(
        self, id: int, source_level: int, x: int, y: int, level: int, max_nodes: int, threads: int = 1
    ) -> int:
        """The id in the target of the square of that level with its top left at (x, y) in the node."""
