"""Times bundling and cloning, and sets bundles beside gzipped macrocell files. Prints Markdown tables.

python tests/bench/sharing.py [NODES]

Memory is the peak of what is not a mapped file, which only Linux reports.
"""

import random
import sys
import tempfile
from pathlib import Path

from fields import ash_field, evolved, soup, tiled
from measuring import GOLLY_PATTERNS, LIFESTORE, measure, row

import lifestore
from lifestore import Pattern, Store, sharing


def timed(title, folder, *arguments):
    done = measure(LIFESTORE, *arguments, cwd=folder, watch_memory=True)
    row(title, done.seconds, f"{done.anonymous:.0f}")


def transfers(folder, nodes):
    with Store.init(folder / "source") as store:
        store.import_pattern(ash_field(nodes), "field")
    (folder / "bucket").mkdir()
    print("| Command | Seconds | Memory, MB |\n|---|---|---|")
    timed("`bundle create`", folder, "--store", "source", "bundle", "create", "field.bundle")
    timed("`clone` of the bundle", folder, "clone", "field.bundle", "a")
    timed("`clone` of the store's folder", folder, "clone", "source", "b")
    timed("`push` to a bucket in a folder", folder, "--store", "source", "push", "bucket")
    timed("`push` with nothing new", folder, "--store", "source", "push", "bucket")
    timed("`clone` of that bucket", folder, "clone", "bucket", "c")
    bundle = sharing.list_bundle(folder / "field.bundle")
    with Store.open(folder / "source") as store:
        store.edit("field", lambda pattern: pattern | Pattern.read("glider"))
        pushed = sharing.push(store, folder / "bucket")
    print(f"\nThe state has {bundle.nodes:,} nodes, and its bundle {bundle.bytes:,} bytes.", end=" ")
    print(f"After a glider is placed in it, a push carries {pushed.bytes:,} bytes.\n")


def repeat(folder):
    with Store.init(folder / "runner") as store:
        store.import_pattern(tiled(map(random.Random(1).randbytes, [288] * 81**2)), "soup")
    print("| Command | Seconds | Memory, MB |\n|---|---|---|")
    evolve = ("evolve", "soup@0", "--to", "2^15", "--as")
    timed("`evolve` of a 3888 × 3888 soup to 2^15", folder / "runner", *evolve, "first")
    timed("`clone --edges`", folder, "clone", "runner", "repeater", "--edges")
    timed("the same `evolve` in the clone", folder / "repeater", *evolve, "again")
    print()


def states():
    yield "acorn", evolved(Pattern.read("acorn"), 5206)
    yield "soup, 1024 × 1024", soup(1024)
    yield "that soup's ash", evolved(soup(1024), 2**14)
    for name, steps in (("breeder.lif", 2**14), ("twinprimes.rle", 2**14), ("metapixel-galaxy.mc.gz", 0)):
        for path in GOLLY_PATTERNS.rglob(name):
            yield name, evolved(Pattern.read(path), steps)


def sizes(folder):
    print("| State | Generation | Nodes | Bundle, bytes | `.mc.gz`, bytes |\n|---|---|---|---|---|")
    with Store.init(folder / "sizes") as store:
        for number, (title, pattern) in enumerate(states()):
            store.import_pattern(pattern, ref := f"state-{number}")
            bundle = sharing.create_bundle(store, folder / "state.bundle", ref)
            store.export(ref, macrocell := folder / f"{ref}.mc.gz")
            figures = (pattern.generation, bundle.nodes, bundle.bytes, macrocell.stat().st_size)
            print(f"| {title} | " + " | ".join(f"{figure:,}" for figure in figures) + " |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        transfers(Path(scratch), lifestore.parse_number(sys.argv[1]) if sys.argv[1:] else 10**6)
        repeat(Path(scratch))
        sizes(Path(scratch))
