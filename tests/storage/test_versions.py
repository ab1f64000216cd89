"""When a store is of format 2, and what release 1.0 does with it then."""

import os
import signal
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest
from support import LIFESTORE, contents, without_root_powers
from support.families import NAMES, format_of, soup_of, table
from support.stores import fill, ids, is_clean

from lifestore import ConflictError, Pattern, StorageError, Store, sharing
from lifestore.history.edges import StoredEdges
from lifestore.storage import files
from lifestore.storage.environment import Environment

RELEASE = os.environ.get("LIFESTORE_TEST_RELEASE_1_0")
needs_release = pytest.mark.skipif(
    not RELEASE, reason="LIFESTORE_TEST_RELEASE_1_0 names no virtual environment with release 1.0"
)
FORMAT_1, FORMAT_2 = ("lifestore 1\n", "data-1\n"), ("lifestore 2\n", "data-1\nformat 2\n")


def marks(store):
    return (store.path / "format").read_text(), (store.path / "current").read_text()


def every_file(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def release(folder, *arguments):
    command = [Path(RELEASE, "bin/lifestore"), *map(str, arguments)]
    return subprocess.run(command, cwd=folder, env={}, capture_output=True, text=True)


@pytest.mark.parametrize("name", [*NAMES, "table"])
def test_a_new_rule_raises_the_format_until_gc_takes_it(store, name):
    store.import_pattern(soup_of("B2-a/S12"), "old")
    store.evolve("old", to=5)
    assert marks(store) == FORMAT_1
    store.import_pattern(soup_of(NAMES.get(name) or table()), "new")
    assert (marks(store), store.stats().format) == (FORMAT_2, 2)
    store.evolve("new", to=5)
    store.delete_ref("new")
    store.gc()
    assert format_of(store.path) == 2  # The reflog still leads there.
    store.gc(expire_reflog=0)
    assert marks(store) == ("lifestore 1\n", "data-3\n")
    assert (store.stats().edges, is_clean(store)) == (1, True)


def test_an_edge_alone_raises_it(store):
    start = soup_of("/2/3")
    StoredEdges(store._database, start.rule).offer(start._root, 0, 1, start.evolve(1)._root, 1.0)
    assert marks(store) == FORMAT_2


def test_a_refused_command_does_not_raise_it(store):
    store.import_pattern("glider")
    with pytest.raises(ConflictError):
        store.import_patterns({"a": soup_of(table()), "glider": Pattern()})

    def refused_in_its_transaction(transaction):
        transaction.put_rule(table())
        raise ConflictError("no")

    with pytest.raises(ConflictError):
        store._database.write(refused_in_its_transaction)
    assert marks(store) == FORMAT_1


@pytest.mark.parametrize("is_committed", [False, True])
def test_an_interrupted_commit_has_the_format_that_it_needs(store, monkeypatch, is_committed):
    def interrupted(environment, change):
        def stopped(raw):
            change(raw)
            raise KeyboardInterrupt

        commit(environment, change if is_committed else stopped)
        raise KeyboardInterrupt

    commit = Environment.commit
    monkeypatch.setattr(Environment, "commit", interrupted)
    with pytest.raises(KeyboardInterrupt):
        store.import_pattern(soup_of("/2/3"), "new")
    assert (marks(store), bool(store.refs())) == (FORMAT_2 if is_committed else FORMAT_1, is_committed)


DOOMED = """
import os, signal, sys
from lifestore import Pattern, Store

def replace(*paths, replace=os.replace, left=[int(sys.argv[1])]):
    for _ in "before", "after":
        left[0] -= 1
        if left[0] < 0:
            os.kill(os.getpid(), signal.SIGKILL)
        paths = paths and replace(*paths)

os.replace = replace
with Store.open() as store:
    store.import_pattern(Pattern({(0, 0): 2}, "/2/3"), "new")
    store.delete_ref("new")
    store.gc(expire_reflog=0)
"""


def test_a_kill_never_leaves_it_too_low(tmp_path):
    seen = set()
    for step in count():
        with Store.init(tmp_path / str(step)) as store:
            status = subprocess.run(
                [sys.executable, "-c", DOOMED, str(step)], cwd=store.path.parent
            ).returncode
            assert status in (0, -signal.SIGKILL) and is_clean(store)
            marker, pointer = marks(store)
            seen.add((marker[-2], "format 2" in pointer, store.stats().generations))
            store.import_pattern(soup_of("/2/3"), "again")
            assert files.guarded_format(store.path) == 2
        if not status:
            break
    assert seen == {("1", False, 0), ("2", False, 0), ("2", True, 0), ("2", True, 1)}


@pytest.mark.parametrize("spoil", [("format", "lifestore 1\n"), ("current", "data-1\n"), ("current", "")])
def test_a_repair_restores_the_format(store, spoil):
    store.import_pattern(soup_of("/2/3"), "new")
    (store.path / spoil[0]).write_text(spoil[1])
    assert not store.fsck().ok
    assert store.fsck(repair=True).ok
    assert marks(store) == ("lifestore 2\n", "data-2\nformat 2\n")


def test_a_later_format_is_refused_by_name_in_a_store_that_is_open(store):
    (store.path / "current").write_text("data-1\nformat 3\n")
    for action in (store.refs, store.gc, lambda: store.fsck(repair=True)):
        with pytest.raises(StorageError, match="has format 3"):
            action()


def test_a_read_only_store_is_read_and_not_raised(store, tmp_path):
    with Store.init(tmp_path / "two") as two:
        two.import_pattern(start := soup_of(table()), "new")
    subprocess.run(["chmod", "-R", "a-w", store.path, two.path], check=True)

    def run(folder, *arguments):
        command = [*without_root_powers(), *LIFESTORE, *arguments]
        return subprocess.run(command, cwd=folder.parent, capture_output=True, text=True)

    assert f'"population": "{start.evolve(4).population}"' in run(two.path, "show", "new@4", "--json").stdout
    assert "read-only" in run(two.path, "push", tmp_path).stderr
    assert marks(store) == FORMAT_1


COMMANDS = [
    *("import acorn", "evolve glider --to 8", "edit glider --shift 1,1", "resume", "abandon glider", "undo"),
    *("ref", "ref delete glider", "show glider@4", "config --max-edges-size 0", "remote add origin .."),
    *("pull ../old", "push ../old", "bundle create ../x.bundle", "gc --expire-reflog now", "fsck --repair"),
]


@needs_release
@pytest.mark.parametrize("has_search", [False, True])
def test_release_1_0_refuses_format_2_by_name_and_leaves_it_whole(tmp_path, has_search):
    (bucket := tmp_path / "bucket").mkdir()
    with Store.init(tmp_path / "old") as old:
        old.import_pattern("acorn")
    with Store.init(tmp_path / "new") as new:
        new.import_pattern("glider")
        new.search("a", 3, name="s") if has_search else new.import_pattern(soup_of(table()), "table")
        sharing.push(new, bucket)
        sharing.create_bundle(new, tmp_path / "new.bundle")
    before = every_file(new.path) | every_file(bucket)
    for folder, command in [
        *(("new", command) for command in COMMANDS),
        *(("old", f"{verb} ../{remote}") for verb in ("pull", "push") for remote in ("new", "bucket")),
        ("old", "pull ../new.bundle"),
    ]:
        done = release(tmp_path / folder, *command.split())
        assert done.returncode and "format 2, and this lifestore reads up to format 1" in done.stderr, command
    assert every_file(new.path) | every_file(bucket) == before


HOLDER = """
from lifestore import LifestoreError, Store

with Store.open() as store:
    print(*store.refs(), flush=True)
    input()
    for action in (store.gc, lambda: store.fsck(repair=True), lambda: store.import_pattern("acorn")):
        try:
            action()
        except LifestoreError:
            print("refused")
"""


@needs_release
def test_release_1_0_cannot_harm_a_store_that_it_has_open(store, tmp_path):
    store.import_pattern("glider")
    command, pipes = [Path(RELEASE, "bin/python"), "-I", "-c", HOLDER], subprocess.PIPE
    with subprocess.Popen(command, cwd=tmp_path, stdin=pipes, stdout=pipes, text=True) as holder:
        assert holder.stdout.readline() == "glider\n"
        store.import_pattern(soup_of(table()), "table")
        before = contents(store)
        assert holder.communicate("\n")[0] == "refused\n" * 3
    assert (contents(store), marks(store)) == (before, FORMAT_2)


@needs_release
def test_release_1_0_takes_the_life_of_a_store_of_format_2(store, tmp_path):
    life = ids(fill(store))
    store.import_pattern(soup_of(table()), "table")
    store.evolve("table", to=5)
    (bucket := tmp_path / "bucket").mkdir()
    sharing.push(store, bucket, life, edges=True)
    sharing.create_bundle(store, tmp_path / "life.bundle", life, edges=True)
    store.delete_ref("table")
    store.gc(expire_reflog=0)
    for source in ("bucket", "life.bundle", "."):
        copy = tmp_path / f"of{source}"
        assert release(tmp_path, "clone", source, copy, "--edges").returncode == 0
        with Store.open(copy) as clone:
            assert ids(clone) == life
    assert release(tmp_path, "fsck").returncode == 0
