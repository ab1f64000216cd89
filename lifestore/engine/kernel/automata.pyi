from ...rules import Rule

class Automaton:
    @property
    def cell_seconds(self) -> float:
        """Roughly what a step of one cell takes."""

def automaton_for(rule: Rule, instructions: str | None = None) -> Automaton: ...
