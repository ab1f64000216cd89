"""Errors name their real cause, and nothing is left lying about."""

import os
import re
import resource
import signal
import subprocess
import sys

import pytest
from support import Cli, soup
from support.stores import checkpoint, ids, stop_a_run

from lifestore import NotFoundError, Pattern, Store, sharing


def test_a_store_that_was_renamed_while_open_opens_under_its_new_name(tmp_path):
    with Store.init(tmp_path / "old") as store:
        acorn = store.import_pattern("acorn")
        (tmp_path / "old").rename(tmp_path / "new")
        with pytest.raises(NotFoundError, match="moved"):
            store.show("acorn")
        with Store.open(tmp_path / "new") as renamed:
            assert renamed.show("acorn") == acorn
            assert renamed.evolve("acorn", to=5206).population == 633


def test_a_held_pattern_whose_ref_was_collected_says_so(store):
    store.import_pattern(Pattern(soup(1, 200)), "p")
    held = store.pattern("p")
    store.delete_ref("p")
    store.gc(expire_reflog=0)
    with pytest.raises(NotFoundError, match="collected"):
        list(held)


def test_pulling_many_stopped_runs_needs_few_open_files(store, tmp_path):
    names = [f"run-{number}" for number in range(80)]
    store.import_patterns(dict.fromkeys(names, Pattern.read("acorn")))
    for name in names:
        checkpoint(store, name, 5, target=1000)
    sharing.clone(store.path, tmp_path / "clone")
    for name in names:
        checkpoint(store, name, 9, target=1000)
    Cli(tmp_path / "clone")("pull", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (48, 48)))
    with Store.open(tmp_path / "clone") as clone:
        assert ids(clone) == ids(store)


def test_too_many_open_files_is_not_blamed_on_permissions(store, cli, tmp_path):
    store.import_pattern("acorn")
    errors = []
    for limit in range(6, 24, 2):
        done = cli.start(
            "clone",
            ".",
            f"clone-{limit}",
            preexec_fn=lambda n=limit: resource.setrlimit(resource.RLIMIT_NOFILE, (n, n)),
        )
        errors.append(done.communicate()[1])
    errors = [error for error in errors if "Too many open files" in error]
    assert errors
    assert [error for error in errors if "ulimit -n" not in error] == []


def test_no_run_lock_outlasts_its_run(store):
    store.import_patterns(dict.fromkeys(["done", "given-up", "killed"], Pattern(soup(1, 100))))
    store.evolve("done", to=10)
    stop_a_run(store, "given-up", 10**9)
    store.abandon("given-up")
    assert list(store.path.glob("locks/run-*")) == []
    dying = "import os, lifestore; lifestore.Store.open().evolve('killed', should_stop=lambda: os._exit(9))"
    assert subprocess.run([sys.executable, "-c", dying], cwd=store.path).returncode == 9
    for run in store.runs():
        store.abandon(run.ref)
    store.gc()
    assert list(store.path.glob("locks/run-*")) == []


@pytest.mark.parametrize("next_command", [["init"], ["clone", "..", "."]])
def test_what_a_killed_clone_leaves_is_cleared_by_the_next_command(store, tmp_path, next_command):
    store.import_pattern("acorn")
    dying = (
        "import os; from lifestore import sharing;"
        "sharing.clone('.', 'clone', progress=lambda _: os.kill(os.getpid(), 9))"
    )
    assert subprocess.run([sys.executable, "-c", dying], cwd=tmp_path).returncode == -signal.SIGKILL
    assert os.listdir(tmp_path / "clone") == [".lifestore-clone"]
    Cli(tmp_path / "clone")(*next_command)
    assert os.listdir(tmp_path / "clone") == [".lifestore"]


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS has only UTF-8 names")
def test_a_folder_whose_name_is_not_utf_8(tmp_path):
    (folder := tmp_path / (name := os.fsdecode(b"caf\xe9"))).mkdir()
    cli = Cli(folder)
    cli("init")
    cli("import", "acorn")
    cli("evolve", "acorn", "--to", 100)
    cli("export", "acorn", "-o", f"{name}.rle")
    cli("import", f"{name}.rle", "--as", "again")
    cli("bundle", "create", f"{name}.bundle")
    cli("remote", "add", "backup", (folder / "backup").mkdir() or folder / "backup")
    cli("clone", folder, "copy")
    for command in ("push", "fetch", "gc", "fsck", "stats", "remote", "reflog"):
        cli(command)
        cli(command, "--json")
    cli("evolve", "acorn", "--to", 200)
    copy = Cli(folder / "copy")
    copy("pull")
    copy("fetch", f"../{name}.bundle")
    assert copy.json("show", "acorn") == cli.json("show", "acorn")


def test_the_warnings_of_dependencies_are_not_shown_as_ours(cli):
    noisy = (
        "import warnings, lifestore;"
        "lifestore.Store.runs = lambda _: warnings.warn('noise', UserWarning) or [];"
        "import lifestore_cli.__main__"
    )
    for debug, is_shown in (("", False), ("1", True)):
        done = subprocess.run(
            [sys.executable, "-c", noisy, "status"],
            cwd=cli.folder,
            env=cli.env | {"LIFESTORE_DEBUG": debug},
            capture_output=True,
            text=True,
            check=True,
        )
        assert ("noise" in done.stderr) == is_shown


def test_long_numbers_are_short_in_status_lines_and_hints_and_exact_in_results(store, cli):
    store.import_pattern("gosper-gun", "gun")
    checkpoint(store, "gun", 10**99 + 1, target=10**100)
    said = [cli("status"), cli("ref"), cli("ref", "delete", "gun", status=1)]
    said += [cli("resume", "gun", "--time-limit", 0, status=75), cli("resume", "gun")]
    said += [
        cli("evolve", "gun", "--to", 10**50 + 1, status=1),
        cli("evolve", "gun", "--to", "1e50", status=1),
    ]
    assert [done.args for done in said if re.search(r"[0-9,]{35}", done.stdout + done.stderr)] == []
    assert "REF@10^50" in said[-1].stderr
    for command in ("show", "log"):
        assert f"{10**100:,}" in cli(command, "gun").stdout
