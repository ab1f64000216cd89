from ...rules import Rule

def instruction_sets() -> list[str]:
    """Those that this processor can run, the fastest last."""

class Kernel:
    @property
    def slowdown(self) -> int:
        """Roughly how many times longer it takes than for Life."""

def kernel_for(rule: Rule, instructions: str | None = None) -> Kernel:
    """By default for the processor's best instructions."""
