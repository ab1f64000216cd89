"""Batches and searches on a real Dask cluster, on loopback."""

import os
import signal
import socket
import subprocess
import sys
import time

import pytest
from support import Cli, contents
from support.batches import SLOW_RULE, ids, of_every_family, one_at_a_time, soups
from support.clusters import Cluster, is_alive, needs_dask, wait_until
from support.servers import free_ports

from lifestore import InputError, Pattern, RemoteError, Store, WorkerWarning, evolve_refs, map_patterns
from lifestore.engine.context import new_context
from lifestore.workers import workers

pytestmark = needs_dask


@pytest.fixture(scope="module")
def started():
    with Cluster() as cluster:
        yield cluster


def with_workers(cluster, count):
    cluster.kill(*cluster.workers[count:])
    if missing := count - len(cluster.workers):
        cluster.add_workers(missing)
    wait_until(lambda: not cluster.busy())
    return cluster


def other_lifestore(folder, code):
    (folder / "lifestore").mkdir(parents=True)
    (folder / "lifestore/__init__.py").write_text(code)
    return folder


def test_the_same_ids_at_any_number_of_workers(started, store):
    store.import_patterns(patterns := of_every_family())
    options = {"steps": 25, "every": 7, "message": "m"}
    alone = ids(one_at_a_time(patterns, **options))
    for count, scheduler in ((1, started.address), (2, started.client)):
        with_workers(started, count)
        assert ids(evolve_refs(store, patterns, **options, scheduler=scheduler)) == alone
        assert store.fsck(recompute=True).ok
        store.undo()
        store.gc(expire_reflog=0, max_edges_size=0)
    assert started.client.status == "running"


def test_a_map_and_one_ref(started, cli, store):
    patterns = of_every_family()
    keep = lambda key, pattern, end: {key: end[0]}  # noqa: E731
    function = lambda pattern: (pattern.evolve(3), os.getcwd())  # noqa: E731
    found = dict(
        map_patterns(store, function, patterns, keep=keep, scheduler=with_workers(started, 2).client)
    )
    assert all(found[key][0] == store.pattern(key) == each.evolve(3) for key, each in patterns.items())
    assert os.getcwd() not in {folder for _, folder in found.values()}
    one = cli.json("evolve", "life", "--steps", 9, "--scheduler", started.address)
    assert one.keys() == (alone := cli.json("evolve", "life~1", "--steps", 9, "--as", "alone")).keys()
    assert one["id"] == alone["id"]


def test_a_search_is_the_same_though_a_worker_and_the_client_are_killed(
    started, cli, store, tmp_path_factory
):
    def soups_done():
        return getattr(store.searches().get("s"), "soups", 0)

    search = ("search", "--seed", "k_cluster", "--as", "s")
    address = ("--scheduler", with_workers(started, 2).address)
    process = cli.start(*search, "--soups", "1e8", *address)
    first = wait_until(soups_done)
    started.kill(started.workers[0])
    wait_until(lambda: soups_done() > first)
    process.kill()
    process.communicate()
    wait_until(lambda: not started.busy())
    cli("abandon", "s")
    total = soups_done() + 3000
    (local := Cli(tmp_path_factory.mktemp("local")))("init")
    assert cli.json(*search, "--soups", total, *address) == local.json(*search, "--soups", total)
    with Store.open(local.folder) as other:
        assert ids(store.refs()) == ids(other.refs()) != {}


def test_long_runs_go_on_from_their_checkpoints_after_kills(started, cli, store):
    def reached():
        return min((run.generation for run in store.runs()), default=0)

    store.import_patterns(patterns := soups(2, 90, SLOW_RULE))
    address = ("--scheduler", with_workers(started, 2).address)
    process = cli.start("evolve", *patterns, "--steps", "1e10", "--every", 5000, *address)
    wait_until(reached)
    started.kill(started.workers[0])
    started.add_workers()
    furthest = max(run.generation for run in store.runs())
    wait_until(lambda: reached() > furthest)
    process.kill()
    process.communicate()
    wait_until(lambda: not started.busy())
    assert store.fsck().ok
    for name, pattern in patterns.items():
        head, *stops = store.log(name)
        assert [each.generation for each in stops] == list(range(stops[0].generation, -1, -5000))
        assert store.pattern(head) == store.pattern(stops[0]).evolve(head.generation - stops[0].generation)
        assert one_at_a_time({name: pattern}, to=5000)[name] in (head, *stops)


def test_each_thread_has_a_process_and_a_share_which_ends_with_its_task(started, tmp_path):
    def task(_):
        resources = new_context().resources
        (tmp_path / f"{os.getpid()} {resources.threads} {resources.memory}").touch()
        time.sleep(600)

    def poll():
        if len(list(tmp_path.iterdir())) == 2:
            raise KeyboardInterrupt

    with_workers(started, 0).add_workers(threads=2)
    with pytest.raises(KeyboardInterrupt), workers(started.client) as pool:
        assert pool.size == 2
        list(pool.each(task, range(99), poll))
    found = [path.name.split() for path in tmp_path.iterdir()]
    assert {(threads, memory) for _, threads, memory in found} == {("1", "500000000")}
    wait_until(lambda: not started.busy() and not any(is_alive(pid) for pid, *_ in found))


def test_workers_with_another_lifestore_or_none(started, cli, store, tmp_path):
    def slowly(number):
        time.sleep(0.1)
        return number

    store.import_patterns(patterns := soups(2))
    if not started.workers:
        started.add_workers()
    with workers(started.address) as pool:
        late = started.add_workers(path=other_lifestore(tmp_path / "old", "__version__ = '0.9'"))
        with pytest.warns(WorkerWarning, match=r"has lifestore '0.9'.*left out"):
            assert sorted(pool.each(slowly, range(12), int)) == [(n, n) for n in range(12)]
        started.kill(*(worker for worker in started.workers if worker is not late))
        with pytest.raises(RemoteError, match=r"has lifestore '0\.9'"):
            list(pool.each(slowly, range(12), int))
    before = contents(store)
    assert "has lifestore '0.9'" in cli("evolve", *patterns, "--scheduler", started.address, status=1).stderr
    started.kill(late)
    started.add_workers(path=other_lifestore(tmp_path / "none", "raise ImportError"))
    with pytest.raises(RemoteError, match="has no lifestore"):
        evolve_refs(store, patterns, scheduler=started.client)
    assert contents(store) == before
    started.kill(*started.workers)


def test_a_cluster_with_no_workers_is_waited_for_and_one_that_dies_is_reported(started, cli, store):
    store.import_patterns(patterns := soups(1, 90, SLOW_RULE) | {"glider": Pattern.read("glider")})
    process = cli.start(
        "evolve", *patterns, "--steps", "1e12", "--scheduler", with_workers(started, 0).address
    )
    assert "note: the cluster has no workers" in process.stderr.readline()
    started.add_workers(threads=2)
    wait_until(lambda: store.show("glider").generation)
    started.scheduler.send_signal(signal.SIGKILL)
    _, errors = process.communicate()
    assert [line.partition(":")[0] for line in errors.splitlines()] == ["error", "hint"], errors
    assert "no longer answers" in errors
    assert [run.ref for run in store.runs()] == ["soup/0"]


def test_a_scheduler_that_cannot_be_reached(cli, store):
    store.import_patterns(patterns := soups(2))
    before, (port,) = contents(store), free_ports(1)
    errors = cli("evolve", *patterns, "--scheduler", f"127.0.0.1:{port}", status=1).stderr
    assert errors.startswith("error: no Dask scheduler answers at '127.0.0.1:")
    for scheduler in ("", "127.0.0.1", "127.0.0.1:99999", f"ftp://127.0.0.1:{port}", port):
        with pytest.raises(InputError, match="scheduler"):
            evolve_refs(store, patterns, scheduler=scheduler)
    assert contents(store) == before


def test_a_port_that_accepts_and_says_nothing(store, monkeypatch):
    """As the scheduler's dashboard does."""
    monkeypatch.setattr("lifestore.workers.connecting._CONNECT_SECONDS", 0.1)
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        pytest.raises(RemoteError, match="no Dask scheduler"),
    ):
        evolve_refs(store, [], scheduler=f"127.0.0.1:{listener.getsockname()[1]}")


def test_without_dask(cli, store):
    store.import_patterns(patterns := soups(2))
    code = "import sys; sys.modules['distributed'] = None; import lifestore_cli.__main__"
    command = [sys.executable, "-c", code, "evolve", *patterns, "--threads", "2"]
    assert subprocess.run(command, cwd=cli.folder, capture_output=True).returncode == 0
    command += ["--scheduler", f"127.0.0.1:{free_ports(1)[0]}"]
    assert b"pip install distributed" in subprocess.run(command, cwd=cli.folder, capture_output=True).stderr
