"""Runs workloads.tsv beside bgolly and lifelib, as whole processes, and prints Markdown tables.

    python tests/bench/workloads.py --lifelib /path/to/python-with-lifelib

A cold time is `import` plus `evolve` on a new store. Every population is checked. Each figure is the
median of the repeats, which take the programs in turn, in a rotating order.
"""

import argparse
import csv
import json
import math
import random
import shutil
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

from measuring import golly_pattern, header, lifestore, measure, row, stored_megabytes

from lifestore import parse_number

OURS = {
    "default": [],
    "1 thread": ["--threads", "1"],
    "9-ary": ["--engine", "9-ary"],
    "radix-2": ["--engine", "radix-2"],
}
LIFELIB = """
import lifelib, sys
tree = lifelib.load_rules("b3s23").lifetree(memory=8000, n_layers=1)
print(tree.load(sys.argv[1])[int(sys.argv[2])].population)
"""


class Result(NamedTuple):
    seconds: float
    """Infinite past the time limit."""
    peak: float = 0
    population: int | None = None
    warm: float = 0
    stored: float = 0


def source_file(name, folder):
    if name != "soup":
        return golly_pattern(name)
    rng = random.Random(1)
    rows = "\n".join(f"{rng.getrandbits(1024):01024b}"[::-1] for _ in range(1024))
    (folder / "soup.cells").write_text(rows.translate(str.maketrans("01", ".O")))
    return converted(folder / "soup.cells", folder / "soup.rle")


def converted(source, target):
    with tempfile.TemporaryDirectory() as store:
        lifestore(store, "init")
        imported = json.loads(lifestore(store, "import", source, "--as", "p", "--json").output)
        if target.suffix == ".rle" and int(imported["population"]) > 10**7:
            return None
        lifestore(store, "export", "p", "-o", target)
    return target


def run_ours(file, steps, options, limit):
    with tempfile.TemporaryDirectory() as store:
        lifestore(store, "init")
        imported = lifestore(store, "import", file, "--as", "p")
        evolved = lifestore(store, "evolve", "p", "--steps", steps, "--json", *options, limit=limit)
        if not evolved.finished:
            return Result(math.inf)
        stored = stored_megabytes(store)
        again = lifestore(store, "evolve", "p~1", "--steps", steps, "--as", "again", "--json")
    result = json.loads(evolved.output)
    assert json.loads(again.output)["id"] == result["id"]
    seconds, peak = imported.seconds + evolved.seconds, max(imported.peak, evolved.peak)
    return Result(seconds, peak, int(result["population"]), again.seconds, stored)


def run_peer(command, limit):
    done = measure(*command, limit=limit)
    if not done.finished:
        return Result(math.inf)
    return Result(done.seconds, done.peak, int(done.output.split()[-1].replace(",", "")))


def run_workload(workload, options, folder):
    file, steps = source_file(workload["pattern"], folder), parse_number(workload["generations"])
    peers = {}
    if "bgolly" in options.programs:
        bgolly = ["bgolly", "-M", 8000, "-m", steps, "-a"]
        peers["HashLife"] = [*bgolly, "HashLife", file]
        # QuickLife reads no macrocell, and is tried for as long as HashLife took.
        if steps < 2**31 and (rle := converted(file, folder / "p.rle")):
            peers["QuickLife"] = [*bgolly, "QuickLife", rle]
    if options.lifelib:
        peers["lifelib"] = [options.lifelib, "-c", LIFELIB, converted(file, folder / "p.mc"), steps]
    runs = defaultdict(list)
    for repeat in range(options.repeats):
        # A process gets memory faster just after another has freed some, so no order is kept.
        ours = [name for name in OURS if name in options.programs]
        for name in (*peers, *ours[-repeat % len(ours) :], *ours[: -repeat % len(ours)]):
            if runs[name] and runs[name][0].seconds == math.inf:
                continue
            if name in OURS:
                limit = options.stepper_limit if name == "9-ary" else options.limit
                runs[name].append(run_ours(file, steps, OURS[name], limit))
            else:
                limit = (
                    min(runs["HashLife"][0].seconds, options.limit) if name == "QuickLife" else options.limit
                )
                runs[name].append(run_peer(peers[name], limit))
    populations = {result.population for results in runs.values() for result in results} - {None}
    if len(populations | ({int(workload["population"])} if workload["population"] else set())) != 1:
        sys.exit(f"{workload['pattern']}: the populations differ: {dict(runs)}")
    medians = {
        name: Result(*(median(getattr(r, field) or 0 for r in results) for field in Result._fields))
        for name, results in runs.items()
    }
    if "HashLife" in medians:
        medians["bgolly"] = min(medians["HashLife"], medians.get("QuickLife", Result(math.inf)))
    return medians


def print_row(workload, results):
    def seconds(name):
        return (
            ""
            if name not in results
            else "over"
            if results[name].seconds == math.inf
            else results[name].seconds
        )

    ours, bgolly = results["default"], results.get("bgolly")
    row(
        workload["pattern"].split(".")[0][:17],
        workload["generations"],
        *map(seconds, (*OURS, "HashLife", "QuickLife", "lifelib")),
        ours.warm,
        f"{ours.peak:.0f}",
        f"{bgolly.peak:.0f}" if bgolly else "",
        f"{ours.stored:.1f}",
    )


def print_summary(table):
    def worst(title, measure_of, needs, pick=max):
        figures = [(measure_of(r), name) for name, r in table.items() if all(need in r for need in needs)]
        if figures := [(figure, name) for figure, name in figures if figure is not None]:
            row(title, *pick(figures))

    def fastest(results, *names):
        return min(results[name].seconds for name in names if name in results)

    print()
    header("Measure", "Figure", "Workload")
    for peer in ("bgolly", "lifelib"):
        for ours in ("default", "1 thread"):
            ratios = [r[peer].seconds / r[ours].seconds for r in table.values() if peer in r and ours in r]
            if ratios and min(ratios) > 0:
                row(f"Times faster than {peer}, {ours}", geometric_mean(ratios), "geometric mean")
    worst(
        "Time over (1.5 × fastest peer + 0.2 s)",
        lambda r: r["default"].seconds / (1.5 * fastest(r, "bgolly", "lifelib") + 0.2),
        ["bgolly"],
    )
    worst(
        "One thread over the default, past 2 s",
        lambda r: r["1 thread"].seconds / r["default"].seconds if r["1 thread"].seconds > 2 else None,
        ["1 thread"],
        min,
    )
    worst(
        "Default over the better stepper",
        lambda r: r["default"].seconds / fastest(r, "9-ary", "radix-2"),
        ["radix-2"],
    )
    worst(
        "Peak over (1.5 × bgolly's + 50 MB)",
        lambda r: r["default"].peak / (1.5 * r["bgolly"].peak + 50),
        ["bgolly"],
    )
    worst("Seconds for the same run again", lambda r: r["default"].warm, [])


def main():
    programs = [*OURS, "bgolly"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("only", nargs="*", help="parts of the names of the workloads to run")
    parser.add_argument("--set", default="main", choices=["main", "tens", "others"])
    parser.add_argument(
        "--lifelib", metavar="PYTHON", help="a Python that has python-lifelib, already compiled"
    )
    parser.add_argument("--programs", type=lambda text: ["default", *text.split(",")], default=programs)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--limit", type=float, default=60, help="seconds for any one process")
    parser.add_argument(
        "--stepper-limit", type=float, default=8, help="the same, for the 9-ary stepper alone"
    )
    options = parser.parse_args()
    if not shutil.which("bgolly"):
        sys.exit("The workloads are in Debian's golly package, which is not installed.")
    lines = Path(__file__).with_name("workloads.tsv").read_text().splitlines()
    workloads = csv.DictReader((line for line in lines if not line.startswith("#")), delimiter="\t")
    header(
        "Workload",
        "Steps",
        *OURS,
        "HashLife",
        "QuickLife",
        "lifelib",
        "Again",
        "Peak MB",
        "bgolly MB",
        "Stored MB",
    )
    table = {}
    for workload in workloads:
        if workload["set"] == options.set and any(
            part in workload["pattern"] for part in options.only or [""]
        ):
            with tempfile.TemporaryDirectory() as folder:
                table[workload["pattern"]] = run_workload(workload, options, Path(folder))
            print_row(workload, table[workload["pattern"]])
    print_summary(table)


if __name__ == "__main__":
    main()
