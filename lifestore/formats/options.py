"""What the reader of a pattern asks for."""

from typing import NamedTuple

from ..rules import Rule


class Options(NamedTuple):
    rule: Rule | None = None
    """Replaces the rule that the text names."""
    keep_states: bool = False
    """Whether a History pattern stays one even if its marks change nothing."""
    rule_folders: tuple[str, ...] = ()


class StatesNeeded(Exception):
    """A History pattern turns out to need its states, and has to be read again with `keep_states`."""
