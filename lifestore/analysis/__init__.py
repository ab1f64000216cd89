"""What a state is, what it is made of, and how a history unfolds. See docs/analysis.md.

analyze(Pattern.read("pulsar")).period  # 3
bisect(store, "diehard", lambda pattern: not pattern).generation  # 130
"""

from .bisection import Bisection, bisect
from .counting import census
from .entries import Census, CensusEntry
from .figures import plot
from .fitting import Growth, fit_growth
from .periods import Analysis, Output, analyze
from .places import Place
from .sampling import Sample, sample
from .settlement import Settlement, settle

__all__ = [
    "Analysis",
    "Bisection",
    "Census",
    "CensusEntry",
    "Growth",
    "Output",
    "Place",
    "Sample",
    "Settlement",
    "analyze",
    "bisect",
    "census",
    "fit_growth",
    "plot",
    "sample",
    "settle",
]
