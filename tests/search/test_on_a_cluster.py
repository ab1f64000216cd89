"""A search on a real Dask cluster ends as a local one does."""

import socket

import pytest
from support import contents
from support.clusters import Cluster, needs_dask, wait_until
from support.searches import all_refs, ref_of

import lifestore
from lifestore import Store

pytestmark = needs_dask


def test_killing_a_worker_and_the_client_changes_no_result(store, cli, tmp_path):
    def saved():
        return ref.search.soups if (ref := ref_of(store)) else 0

    with Cluster() as cluster:
        first = cluster.add_workers(2)
        command = ("search", "--seed", "a", "--soups", 10**9, "--as", "s", "--scheduler", cluster.address)
        with cli.start(*command) as client:
            try:
                wait_until(cluster.busy)
                cluster.kill(first)
                before = saved()
                wait_until(lambda: saved() > before + 500)
            finally:
                client.kill()
        soups = saved() + 300
        found = store.search(soups=soups, name="s", scheduler=cluster.client)
    with Store.init(tmp_path / "local") as local:
        assert local.search("a", soups, name="s") == found
        assert all_refs(local) == all_refs(store)


def test_no_search_is_stored_unless_its_scheduler_answers(store):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        before = contents(store)
        with pytest.raises(lifestore.RemoteError, match="no Dask scheduler answers"):
            store.search("a", 10, name="s", scheduler=f"127.0.0.1:{silent.getsockname()[1]}")
    assert contents(store) == before
