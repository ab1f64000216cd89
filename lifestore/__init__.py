"""Git for Game of Life evolutions.

    with lifestore.Store.init("work") as store:
        store.import_pattern("acorn")
        print(store.evolve("acorn", to=10**12).population)

The public API is `__all__`, here and in `lifestore.analysis`, `.pictures`, `.sharing` and `.viewer`.
Names load when they are first used, so that a short command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import (
    ConflictError,
    DamageError,
    FormatError,
    InputError,
    LifestoreError,
    LimitError,
    NotFoundError,
    RemoteError,
    RuleError,
    StoppedError,
    StorageError,
)
from .quantities import parse_duration, parse_number, parse_size
from .version import VERSION as __version__

_MODULES = {
    "Box": "tree.geometry",
    "Diff": "diff",
    "Evolved": "runs.reports",
    "FsckReport": "upkeep.fsck",
    "GcReport": "upkeep.gc",
    "Generation": "model",
    "Pattern": "pattern",
    "PatternWarning": "pattern",
    "Problem": "upkeep.survey",
    "Progress": "runs.reports",
    "ReflogEntry": "refs",
    "Rule": "rules",
    "RunStatus": "runs.reports",
    "Stats": "upkeep.stats",
    "Store": "store",
}

if TYPE_CHECKING:
    from .diff import Diff
    from .model import Generation
    from .pattern import Pattern, PatternWarning
    from .refs import ReflogEntry
    from .rules import Rule
    from .runs.reports import Evolved, Progress, RunStatus
    from .store import Store
    from .tree.geometry import Box
    from .upkeep.fsck import FsckReport
    from .upkeep.gc import GcReport
    from .upkeep.stats import Stats
    from .upkeep.survey import Problem
else:

    def __getattr__(name: str) -> object:
        if name in ("analysis", "pictures", "sharing", "viewer"):
            return import_module(f".{name}", __name__)
        if name not in _MODULES:
            raise AttributeError(f"module 'lifestore' has no attribute {name!r}")
        return getattr(import_module(f".{_MODULES[name]}", __name__), name)

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Box",
    "ConflictError",
    "DamageError",
    "Diff",
    "Evolved",
    "FormatError",
    "FsckReport",
    "GcReport",
    "Generation",
    "InputError",
    "LifestoreError",
    "LimitError",
    "NotFoundError",
    "Pattern",
    "PatternWarning",
    "Problem",
    "Progress",
    "ReflogEntry",
    "RemoteError",
    "Rule",
    "RuleError",
    "RunStatus",
    "Stats",
    "StoppedError",
    "StorageError",
    "Store",
    "__version__",
    "parse_duration",
    "parse_number",
    "parse_size",
]
