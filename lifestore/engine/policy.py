"""The chooser's numbers, and the decisions that need nothing else. Times are in seconds."""

from typing import NamedTuple


class Policy(NamedTuple):
    slice: float = 0.05
    short_slice: float = 0.005
    """For a rival, and for a leader that may soon have one."""
    first_trial: float = 0.012
    """How long one request takes before a rival is worth making."""
    even_start: float = 0.04
    """For so long an early rival gets as much time as the leader."""
    share: float = 0.06
    """Of the leader's time, after that."""
    trial: float = 1.0
    """A rival's own time before it is dropped."""
    least_evidence: float = 0.004
    clearly_faster: float = 0.85
    """The rival's time over the leader's."""
    long_run: float = 5.0
    """After this, inner edges are worth the cold start of going back to the native stepper at a tie."""

    def allowance(self, leader_seconds: float, ratio: float, is_native: bool) -> float:
        """An early rival's time so far. One that takes twice as long as the leader gets a third of it."""
        head_start = 0 if is_native else min(leader_seconds, self.even_start)
        return head_start + leader_seconds * (self.share / 3 if ratio > 2 else self.share)

    def wins(self, ratio: float, is_native: bool, run_seconds: float) -> bool:
        return ratio < (1 if is_native and run_seconds > self.long_run else self.clearly_faster)

    def trial_length(self, run_seconds: float) -> float:
        return max(self.trial, run_seconds / 50)

    def next_round(self, run_seconds: float) -> float:
        """When the others are tried again: once the run is four times as long, and can afford it."""
        return max(4 * run_seconds, self.trial / self.share)
