"""Builds the engine with a sanitizer in a scratch folder, and runs its tests there. Needs GCC on Linux.

PYTHONPATH=tests python -m support.sanitize thread
PYTHONPATH=tests python -m support.sanitize address [PYTEST ARGUMENTS]
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
TESTS = {
    "thread": [
        "tests/engine",
        "tests/tree",
        "-k",
        "threads or places or larger or gives_up or collections or requests",
    ],
    "address": [
        "tests/engine",
        "tests/tree",
        "tests/pictures",
        "tests/history/test_history.py",
        "tests/upkeep",
        "tests/finding",
        "tests/analysis/test_settlement.py",
        "tests/search/test_sifting.py",
        "-k",
        "not its_collection",
    ],
}

if __name__ == "__main__":
    kind = sys.argv[1]
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(
            CHECKOUT, scratch, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*", "build", "*.so")
        )
        flags = os.environ | dict.fromkeys(("CFLAGS", "LDFLAGS"), f"-fsanitize={kind}")
        subprocess.run(
            [sys.executable, "setup.py", "-q", "build_ext", "--inplace"], cwd=scratch, env=flags, check=True
        )
        runtime = subprocess.check_output(["gcc", f"-print-file-name=lib{kind[0]}san.so"], text=True).strip()
        options = {
            "ASAN_OPTIONS": "detect_leaks=0",
            "TSAN_OPTIONS": "halt_on_error=1",
            "PYTHONMALLOC": "malloc",
        }
        # ThreadSanitizer cannot start where addresses are widely randomized.
        command = [
            "setarch",
            "-R",
            "env",
            f"LD_PRELOAD={runtime}",
            sys.executable,
            "-m",
            "pytest",
            "-qxs",
            *(sys.argv[2:] or TESTS[kind]),
        ]
        sys.exit(
            subprocess.run(
                command, cwd=scratch, env=os.environ | options | {"PYTHONPATH": scratch}
            ).returncode
        )
