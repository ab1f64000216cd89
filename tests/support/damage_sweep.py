"""Damages a store in every small way, and repairs it. As a script, the whole sweep on every size of store."""

import os
import random
import shutil
import sys
import tempfile
from collections import Counter, deque
from contextlib import suppress
from pathlib import Path

from lifestore import DamageError, Pattern, Store, sharing
from lifestore.storage.walk import walk
from support import soup

PAGE, META_BYTES = 4096, 152


def small_store(store):
    store.import_pattern("acorn")
    store.evolve("acorn", to=600, every=10)


def busy_store(store):
    """Refs over several pages, with old versions of them in the free pages."""
    with Store.init(store.path.parent / "remote") as remote:
        sharing.add_remote(store, "origin", remote.path)
        remote.import_pattern("glider")
        for number in range(60):
            store.import_pattern(Pattern(soup(number, 12)), f"soups/with-a-long-name-{number}")
            store.evolve(f"soups/with-a-long-name-{number // 2}", steps=10)
            if number % 20 == 0:
                remote.evolve("glider", steps=4)
                sharing.fetch(store)
    store.delete_ref("soups/with-a-long-name-7")
    store.rename_ref("soups/with-a-long-name-8", "renamed")
    store.edit("renamed", lambda cells: cells.shift(1, 0), "a long message " * 500)
    store.evolve("soups/with-a-long-name-9", steps=5)
    store.undo()


def collected_store(store):
    """It has no second copy of anything."""
    busy_store(store)
    store.gc()


def large_store(store):
    """Past the size up to which pages are checked on every opening."""
    for number in range(2):
        store.import_pattern(
            Pattern.read("glider").replace(comments=str(number) * (8 << 20)), f"ballast-{number}"
        )
    store.import_pattern(Pattern(soup(1, 600)), "soup")
    small_store(store)


STORES = {"small": small_store, "busy": busy_store, "collected": collected_store, "large": large_store}


def whole_refs(folder):
    """The refs whose every generation and node can be read, with their ids."""
    found = {}
    with suppress(DamageError), Store.open(folder) as store, store._database.read() as snapshot:
        for name, ref in (snapshot.refs() | snapshot.refs(tracking=True)).items():
            with suppress(DamageError):
                roots = [(g.level, bytes.fromhex(g.root), 0) for g in snapshot.ancestry(ref.id)]
                deque(walk(snapshot.get, roots), maxlen=0)
                found[name] = ref.id
    return found


class Sweep:
    def __init__(self, folder, name):
        self.template, self.work = Path(folder) / "template", Path(folder) / "work"
        with Store.init(self.template) as store:
            STORES[name](store)
        (self.data,) = (path.relative_to(self.template) for path in self.template.glob(".*/data-*/data.mdb"))
        self.sound, self.expected = (self.template / self.data).read_bytes(), whole_refs(self.template)

    def flips(self):
        return [
            ("flip", page + at, bit) for page in (0, PAGE) for at in range(META_BYTES) for bit in range(8)
        ]

    def zeroings(self):
        pages = range(0, len(self.sound), PAGE)
        return [("zero", at, size) for size in (PAGE, 512) for at in pages if size == PAGE or at < 200 * PAGE]

    def truncations(self):
        sizes = range(0, len(self.sound), max(PAGE // 2, len(self.sound) // 100 + 1))
        return [("cut", size, 0) for size in (1, 100, *sizes, len(self.sound) - 1)]

    def damage(self, kind, at, detail):
        data = bytearray(self.sound)
        if kind == "flip":
            data[at] ^= 1 << detail
        elif kind == "zero":
            data[at : at + detail] = bytes(detail)
        else:
            del data[at:]
        shutil.rmtree(self.work, ignore_errors=True)
        shutil.copytree(self.template / ".lifestore", self.work / ".lifestore")
        (self.work / self.data).write_bytes(data)
        return bytes(data)

    def repair(self, harm):
        """Says how it ended, and fails if anything was destroyed or misreported."""
        data = self.damage(*harm)
        had = whole_refs(self.work)
        assert had.items() <= self.expected.items(), harm
        # As decay leaves it. A large store then opens without a check of its pages.
        status = (self.template / self.data).stat()
        os.utime(self.work / self.data, ns=(status.st_atime_ns, status.st_mtime_ns))
        shutil.copy(self.template / self.data.with_name("commits"), self.work / self.data.parent)
        try:
            with Store.open(self.work) as store:
                report = store.fsck(repair=True)
                assert store.fsck().ok == report.ok, harm
        except DamageError:
            report = None
        has = whole_refs(self.work)
        assert had.items() <= has.items(), harm
        assert data in [path.read_bytes() for path in self.work.glob(".lifestore/**/data.mdb")], harm
        if report and report.ok:
            assert has == self.expected, harm
            return "repaired" if report.repairs else "harmless"
        return "all refs saved, but not proved" if self.expected.items() <= has.items() else "loss reported"

    def sample(self, harms, count):
        return Counter(map(self.repair, random.Random(1).sample(harms, min(count, len(harms)))))


if __name__ == "__main__":
    for store_name in sys.argv[1:] or STORES:
        with tempfile.TemporaryDirectory() as scratch:
            sweep = Sweep(scratch, store_name)
            for harms in (sweep.flips, sweep.zeroings, sweep.truncations):
                outcomes = dict(Counter(map(sweep.repair, harms())))
                print(f"{store_name} ({len(sweep.sound):,} bytes), {harms.__name__}: {outcomes}", flush=True)
