"""What the benchmarks share: timing a whole process, and Markdown tables."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import NamedTuple

LIFESTORE = str(Path(sys.executable).with_name("lifestore"))
GOLLY_PATTERNS = Path("/usr/share/golly/Patterns")


class Measured(NamedTuple):
    seconds: float
    peak: float
    """Resident MB. On Linux it is at least what this process had when it started the other."""
    anonymous: float
    """The peak of what is not a mapped file, in MB, if it was watched. Linux only."""
    output: str
    finished: bool


def golly_pattern(name):
    return next(GOLLY_PATTERNS.rglob(name))


def _anonymous(pid):
    try:
        return int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024 / 1e6
    except (OSError, TypeError):
        return 0


def measure(*command, cwd=None, limit=3600.0, watch_memory=False):
    """Runs a process, and kills it at the time limit. Any other failure ends the benchmark."""
    peaks, done = [0], threading.Event()

    def watch():
        while not done.wait(0.01 if watch_memory else limit):
            peaks.append(_anonymous(process.pid))
            if time.perf_counter() - started >= limit:
                os.kill(process.pid, signal.SIGKILL)
                return

    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), cwd=cwd, stdout=output, stderr=errors)
        watcher = threading.Thread(target=watch)
        watcher.start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        done.set()
        watcher.join()
        output.seek(0)
        errors.seek(0)
        if process.returncode and seconds < limit:
            sys.exit(f"{command} failed with {process.returncode}: {errors.read()}")
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        return Measured(seconds, peak, max(peaks), output.read(), not process.returncode)


def lifestore(store, *arguments, **options):
    return measure(LIFESTORE, "--store", store, *arguments, **options)


def stored_megabytes(store):
    return sum(path.stat().st_size for path in Path(store).rglob("*") if path.is_file()) / 1e6


def header(*titles):
    row(*titles)
    print("|---|" + "--:|" * (len(titles) - 1))


def row(*cells):
    print(
        "| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |",
        flush=True,
    )
