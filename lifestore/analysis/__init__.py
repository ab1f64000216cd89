"""What a state is, what it is made of, and how a history unfolds. See docs/analysis.md.

analyze(Pattern.read("pulsar")).period  # 3
bisect(store, "diehard", lambda pattern: not pattern).generation  # 130
"""

from .bisection import Bisection, bisect
from .counting import CensusEntry, census
from .figures import plot
from .periods import Analysis, analyze
from .sampling import Sample, sample
from .settlement import Settlement, settle

__all__ = [
    "Analysis",
    "Bisection",
    "CensusEntry",
    "Sample",
    "Settlement",
    "analyze",
    "bisect",
    "census",
    "plot",
    "sample",
    "settle",
]
