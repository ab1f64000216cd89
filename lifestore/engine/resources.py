"""How much of the machine this process may use."""

import os
import resource
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..tree.limits import check_limit
from .steppers import ENGINES

MIN_MEMORY = 8 << 20
MAX_THREADS = 1024


class Resources(NamedTuple):
    memory: int = 1 << 30
    threads: int = 1
    engine: str = "auto"
    instructions: str | None = None
    """The kernel to use, if not the processor's best."""


def _cgroup_values(controller: str, new_name: str, *old_names: str) -> Iterator[list[str]]:
    """The words of a limit in this process's cgroup and in each one above it. Linux only."""
    try:
        lines = Path("/proc/self/cgroup").read_text().splitlines()
    except OSError:
        return
    for line in lines:
        _, controllers, group = line.split(":", 2)
        if controllers and controller not in controllers.split(","):
            continue
        base = Path("/sys/fs/cgroup", controller if controllers else "")
        names = old_names if controllers else (new_name,)
        path = Path(group.lstrip("/"))
        for folder in (path, *path.parents):
            try:
                words = [word for name in names for word in (base / folder / name).read_text().split()]
            except OSError:
                continue
            if words and all(word.isdigit() for word in words):
                yield words


def default_memory() -> int:
    """Half of the machine's memory, or of its cgroup's limit."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    limits += [int(words[0]) for words in _cgroup_values("memory", "memory.max", "memory.limit_in_bytes")]
    for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA):
        if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            limits.append(limit // 3)  # Tables reserve more addresses than they fill.
    return min(limits) // 2


def default_threads() -> int:
    counts = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    for quota, period in _cgroup_values("cpu", "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"):
        counts.append(-(-int(quota) // int(period)))
    return max(1, min(counts))


def checked(memory: int | None, threads: int | None, engine: str, otherwise: Resources | None) -> Resources:
    """What the user asked for, and else what was allowed before, or the defaults."""
    if memory is not None and check_limit(memory, "the memory") < MIN_MEMORY:
        raise InputError(f"{memory:,} bytes of memory are too few", "allow at least 8M")
    if threads is not None and not 1 <= check_limit(threads, "the number of threads") <= MAX_THREADS:
        raise InputError(f"cannot run on {threads} threads", f"use 1 to {MAX_THREADS}")
    if engine not in ENGINES:
        raise InputError(f"there is no engine {engine!r}", "use " + ", ".join(ENGINES))
    otherwise = otherwise or Resources(memory or default_memory(), threads or default_threads())
    return Resources(
        min(memory or otherwise.memory, 2**50),
        min(threads or otherwise.threads, MAX_THREADS),
        otherwise.engine if engine == "auto" else engine,
    )
