"""What a computation tells of itself."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """Where a run or another computation is. Inside a jump, `generation` and `share` are estimates.

    `ref` names what is computed. Work that is not measured in generations has a `target` of 0.
    """

    ref: str
    generation: int
    target: int
    share: float
    rate: float
    """Generations a second, since this process took up the run."""
    population: int
    """At the last checkpoint."""
    memory: int
    seconds: float
    engine: str
    over_memory: bool
    """Whether the state alone needs more memory than the cap allows."""
    never_settles: bool = False
    """Whether a run that is to end once it settles has proved that it never will."""
    unit: str = "generation"
    """What `generation`, `target` and `rate` count: in a search it is `soup`."""
