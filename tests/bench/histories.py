"""Times the commands whose cost could grow with refs times generations, each at two sizes.

python tests/bench/histories.py
"""

import sys
import tempfile
from pathlib import Path
from statistics import median

from measuring import header, lifestore, row

from lifestore import Store, sharing

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import decay, leaf_key
from support.stores import checkpoint


def history(folder, generations, refs=0):
    """A glider's every generation, with refs spread along it."""
    store = Store.init(folder)
    store.import_pattern("glider", "g")
    store.evolve("g", to=generations, every=1)
    for number, generation in enumerate(store.log("g")[1 :: generations // refs] if refs else ()):
        store.set_ref(f"r{number}", generation.id)
    return store


def check_bundle(folder, scale):
    with history(folder, 400 * scale, 40 * scale) as store:
        for name, head in store.refs().items():
            checkpoint(store, name, head.generation + 1, target=10**6)
        sharing.create_bundle(store, folder / "runs.bundle")
    return lifestore(folder, "bundle", "verify", folder / "runs.bundle").seconds


def repair(folder, scale):
    with history(folder, 400 * scale) as store:
        decay(store, leaf_key(store, "g@7"))
    return lifestore(folder, "fsck", "--repair").seconds


def push(folder, scale):
    history(folder, 400 * scale, 40 * scale).close()
    (folder / "bucket").mkdir()
    first = lifestore(folder, "push", folder / "bucket").seconds
    with Store.open(folder) as store:
        for name in store.refs():
            store.set_ref(name, "g")
    return first + lifestore(folder, "push", folder / "bucket").seconds


def show(folder, scale):
    history(folder, 1000 * scale).close()
    return median(lifestore(folder, "show", "g@5").seconds for _ in range(5))


def clone(folder, scale):
    history(folder, 1000 * scale).close()
    return lifestore(folder, "clone", folder, folder / "clone").seconds


JOBS = {
    "`bundle verify`, 400 refs with runs on 4,000 generations": check_bundle,
    "`fsck --repair`, 4,000 generations": repair,
    "`push` of 400 refs on 4,000 generations, and again once they have moved": push,
    "`show g@5`, 10,000 generations": show,
    "`clone`, 10,000 generations": clone,
}

if __name__ == "__main__":
    header("Command", "Seconds", "At ten times the size")
    for title, job in JOBS.items():
        with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
            row(title, job(Path(small), 10), job(Path(large), 100))
