"""Rules: their families, grids, spellings and names."""

from .grids import Grid
from .rule import LIFE, Rule, is_plain, parity

__all__ = ["LIFE", "Grid", "Rule", "is_plain", "parity"]
