"""The sharing commands, as a user runs them."""

import os
import pty
import re
import time
from contextlib import suppress

from support import Cli
from support.servers import Relay, isolate, serving, static_server
from support.stores import fill, ids, noise

from lifestore import Store, sharing


def plain(done):
    return re.sub(r"[\d.]+ (B|KiB)", "SIZE", done.stdout).splitlines()


def test_two_people_share_through_a_remote(cli, store, tmp_path):
    (tmp_path / "hub").mkdir()
    start = store.import_pattern("acorn").id
    cli("remote", "add", "origin", "hub")
    assert plain(cli("push")) == [
        f"new  acorn  {start[:12]}  generation 0",
        "sent 1 generation, 1 node in SIZE to origin",
    ]
    assert plain(cli("push")) == ["origin is up to date"]
    assert cli.json("clone", "hub", "bob")["path"] == str(tmp_path / "bob")
    bob = Cli(tmp_path / "bob")
    end = store.evolve("acorn", to=10).id
    change = {
        "ref": "acorn",
        "old": start,
        "new": end,
        "generation": "10",
        "unfinished": False,
        "forced": False,
    }
    assert cli.json("push", "origin", "acorn", "--edges")["changes"] == [change]
    bob("remote", "trust", "origin")
    assert bob.json("remote") == [{"name": "origin", "url": str(tmp_path / "hub"), "trusted": True}]
    assert plain(bob("fetch")) == [
        f"moved  origin/acorn  {end[:12]}  generation 10",
        "got 1 generation, 4 nodes, 1 edge (1 recomputed) in SIZE from origin",
    ]
    assert bob.json("pull")["changes"] == [change]
    assert plain(bob("pull")) == ["nothing new in origin"]
    assert plain(bob("push", "origin", "acorn", "--delete")) == ["deleted  acorn"]
    bob("remote", "remove", "origin")
    assert bob("pull", status=1).stderr.startswith("error: this store has no remote\nhint: ")


def test_a_bundle_is_made_listed_verified_and_cloned(cli, store, tmp_path):
    fill(store)
    made = cli.json("bundle", "create", "all.bundle", "--edges")
    assert made == cli.json("bundle", "list", "all.bundle") == cli.json("bundle", "verify", "all.bundle")
    assert {ref["name"]: ref["id"] for ref in made["refs"]} == ids(store)
    assert "unfinished run to 5,206" in cli("bundle", "list", "all.bundle").stdout
    assert "lifestore resume slow" in cli("clone", "all.bundle").stderr
    with Store.open(tmp_path / "all") as clone:
        assert ids(clone) == ids(store)
    assert "name the file first" in cli("bundle", "create", "acorn", status=2).stderr


def test_a_bundle_goes_through_a_pipe(cli, store, tmp_path):
    fill(store)
    data = cli("bundle", "create", "-", "acorn", text=False).stdout
    assert b"is whole: 1 ref, 6 generations" in cli("bundle", "verify", "-", input=data, text=False).stdout
    with Store.init(tmp_path / "other") as other:
        Cli(other.path.parent)("pull", "/dev/stdin", input=data, text=False)
        assert other.log("acorn") == store.log("acorn")


class Slow(Relay):
    def finish_request(self, *arguments):
        time.sleep(0.3)
        super().finish_request(*arguments)


def test_a_long_transfer_shows_progress_on_a_terminal(store, tmp_path, monkeypatch):
    isolate(monkeypatch)
    monkeypatch.setenv("TERM", "xterm")
    (tmp_path / "site").mkdir()
    store.import_pattern(noise(100), "big")
    sharing.push(store, tmp_path / "site")
    screen, terminal = pty.openpty()
    shown = b""
    with static_server(tmp_path / "site") as behind, serving(Slow(behind, float("inf"))) as address:
        process = Cli(tmp_path).start("clone", address, "copy", stderr=terminal)
        os.close(terminal)
        with open(screen, "rb", buffering=0) as file, suppress(OSError):
            while chunk := file.read(4096):
                shown += chunk
        assert "cloned into copy" in process.communicate()[0]
    assert re.search(rb"downloading.* KiB of [\d.]+ KiB", shown)
