"""Two-state rules on the 3×3 neighbourhood: their tables, their spellings and their names."""

from .rule import LIFE, Rule

__all__ = ["LIFE", "Rule"]
