"""Soups a second, as whole processes that keep the search in a store, beside apgsearch; and memory.

    python tests/bench/search.py --apgsearch /path/to/apgluxe

apgsearch must be built for b3s23 and C1. It runs with uploads off, and with no network: that needs `unshare`.
The memory is that of one process, which does all the work.
"""

import argparse
import json
import tempfile
from pathlib import Path
from statistics import median

from measuring import header, lifestore, measure, row

SEED = "k_lifestore"


def search(soups, threads):
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "store")
        lifestore(store, "init")
        options = "--seed", SEED, "--soups", soups, "--threads", threads, "--as", "bench", "--json"
        measured = lifestore(store, "search", *options)
    assert json.loads(measured.output)["soups"] == soups
    return measured


def apgsearch(program, soups):
    with tempfile.TemporaryDirectory() as folder:
        options = "-t", 1, "-v", 0, "-s", SEED, "-n", soups
        return measure("unshare", "-n", program.resolve(), *options, cwd=folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--apgsearch", type=Path, metavar="APGLUXE", required=True)
    parser.add_argument("--soups", type=int, nargs="+", default=[10**5, 10**6])
    parser.add_argument("--repeat", type=int, default=1, help="rounds, each of which takes all in turn")
    options = parser.parse_args()
    header("Soups", "apgsearch", "One core", "Lead", "Two cores", "Over one", "Peak MB")
    for soups in options.soups:
        rounds = [
            (apgsearch(options.apgsearch, soups), search(soups, 1), search(soups, 2))
            for _ in range(options.repeat)
        ]
        theirs, one, two = (
            soups / median(each.seconds for each in runs) for runs in zip(*rounds, strict=True)
        )
        peak = max(alone.peak for _, alone, _ in rounds)
        row(
            f"{soups:,}",
            f"{theirs:,.0f}",
            f"{one:,.0f}",
            one / theirs,
            f"{two:,.0f}",
            two / one,
            f"{peak:.0f}",
        )


if __name__ == "__main__":
    main()
