"""Times imports, beside bgolly's loading of the same files where it can, and prints a Markdown table.

    python tests/bench/imports.py [soups | filler | depth] [--repeats 3]

soups   Both are timed as whole processes, and the best run counts. Each import goes into a new store.
filler  Imports files of the largest size that hold next to no cells. None should pass 5 s or 1 GB.
depth   Converts the Gosper gun at far generations to macrocell and back.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from multiprocessing import get_context
from pathlib import Path

from measuring import GOLLY_PATTERNS, LIFESTORE, Measured, lifestore, measure

sys.path.append(str(Path(__file__).parents[1]))
from support.filler import FILLERS

GALAXY = GOLLY_PATTERNS / "HashLife/metapixel-galaxy.mc.gz"
SOUP_SIDES = {"soup-2MB.rle": 1620, "soup-6MB.rle": 2810, "soup-20MB.rle": 5130}


def write_soup(path: Path, side: int) -> None:
    from lifestore import Pattern

    bits, symbols = random.Random(side).getrandbits, str.maketrans("01", ".O")
    Pattern.parse("\n".join(f"{bits(side):0{side}b}".translate(symbols) for _ in range(side))).write(path)


def measure_import(file: Path) -> Measured:
    with tempfile.TemporaryDirectory() as store:
        lifestore(store, "init")
        return lifestore(store, "import", file, "--json")


def row(file: Path, repeats: int) -> str:
    seconds, memory, _, output, _ = min(measure_import(file) for _ in range(repeats))
    population = int(json.loads(output)["population"])
    cells = [
        file.name,
        f"{file.stat().st_size / 1e6:.2f}",
        f"{population:,}",
        f"{seconds:.2f}",
        f"{memory:.0f}",
    ]
    if shutil.which("bgolly"):
        load = ["bgolly", "-a", "HashLife", "-M", "8000", "-m", "0", str(file)]
        peer_seconds, peer_memory, _, peer_output, _ = min(measure(*load) for _ in range(repeats))
        if f"0: {population:,}" not in peer_output.splitlines():
            sys.exit(f"bgolly counts other cells in {file.name}:\n{peer_output}")
        cells += [f"{peer_seconds:.2f}", f"{peer_memory:.0f}", f"{3 * peer_seconds + 0.5:.2f}"]
    else:
        cells += ["not installed", "", ""]
    return f"| {' | '.join(cells)} |"


def soups(repeats: int) -> None:
    print("| File | MB | Live cells | lifestore s | Peak MB | bgolly s | Peak MB | 3 × bgolly + 0.5 s |")
    print("|---|---:|---:|---:|---:|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as folder:
        for name, side in SOUP_SIDES.items():
            # In another process, since a child's peak memory starts from its parent's.
            writer = get_context("spawn").Process(target=write_soup, args=(Path(folder, name), side))
            writer.start()
            writer.join()
            print(row(Path(folder, name), repeats), flush=True)
    if GALAXY.exists():
        print(row(GALAXY, repeats))
    else:
        print(f"Skipped {GALAXY.name}: Golly's patterns are not installed.", file=sys.stderr)


def write_filler(path: Path, name: str) -> None:
    path.write_bytes(FILLERS[name][0](255 << 20))


def filler() -> None:
    print("| Filler | CPU s | Peak MB | Outcome |")
    print("|---|---:|---:|---|")
    for name in FILLERS:
        with tempfile.TemporaryDirectory() as folder:
            file, store = Path(folder, "filler"), Path(folder, "store")
            writer = get_context("spawn").Process(target=write_filler, args=(file, name))
            writer.start()
            writer.join()
            lifestore(store, "init")
            command = [LIFESTORE, "--store", store, "import", file]
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        outcome = {0: "read", 1: "refused"}.get(process.returncode, f"exit {process.returncode}")
        print(f"| {name} | {usage.ru_utime + usage.ru_stime:.1f} | {peak:.0f} | {outcome} |", flush=True)


def depth() -> None:
    from lifestore import Pattern

    print("| Generation | Macrocell lines | Write, CPU s | Read, CPU s |")
    print("|---|---:|---:|---:|")
    gun = Pattern.read("gosper-gun")
    for exponent in (3, 30, 100, 300):
        state = gun.evolve(10**exponent)
        started = time.process_time()
        text = state.to_text("mc")
        written = time.process_time()
        if Pattern.parse(text) != state:
            sys.exit(f"other cells came back at 10^{exponent}")
        lines, read = len(text.splitlines()), time.process_time()
        print(f"| 10^{exponent} | {lines:,} | {written - started:.2f} | {read - written:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", nargs="?", choices=["soups", "filler", "depth"], default="soups")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    {"soups": lambda: soups(options.repeats), "filler": filler, "depth": depth}[options.table]()


if __name__ == "__main__":
    main()
