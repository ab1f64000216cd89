"""Times `lifestore import` beside bgolly's loading of the same files, and prints a Markdown table.

    python tests/bench/imports.py [--repeats 3]

Both are timed as whole processes, and the best run counts. Each import goes into a new store.
"""

import argparse
import json
import random
import shutil
import sys
import tempfile
from multiprocessing import get_context
from pathlib import Path

from measuring import GOLLY_PATTERNS, Measured, lifestore, measure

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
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


if __name__ == "__main__":
    main()
