"""Pushes to mocks of S3 servers that treat conditional writes in ways of their own."""

import socket
import struct

import pytest
from support.s3_mocks import Bucket, mock
from support.servers import isolate
from support.stores import ids

from lifestore import RemoteError, Store, sharing

for package in ("obstore", "botocore"):
    pytest.importorskip(package, reason="the `remote` extra is not installed")

URL, INDEX = "s3://life", "/life/lifestore-index"


class Resetting(Bucket):
    def reset(self):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close_connection = True
        self.rfile.close()
        self.connection.close()


class DropsAfterRefusing(Resetting):
    """MinIO, in the worst case: the next request is already on its way when the connection is dropped."""

    def refuse(self):
        super().refuse()
        self.rfile.peek(1)
        self.reset()


class LosesTheAnswer(Resetting):
    def write(self, path, data):
        if path != INDEX or not self.allows(self.server.files.get(path)):
            return super().write(path, data)
        self.server.files[path] = data
        self.reset()


class Unquoted(Bucket):
    """Ceph and DigitalOcean Spaces."""

    def matches(self, given, actual):
        return given == actual


class NeverMatches(Bucket):
    def matches(self, given, actual):
        return False


class IgnoresUnquoted(Bucket):
    def matches(self, given, actual):
        return '"' not in given


def cloned(folder):
    return {change.ref: change.new for change in sharing.clone(URL, folder / "copy").changes}


@pytest.mark.parametrize("quirk", [Bucket, DropsAfterRefusing, LosesTheAnswer, Unquoted])
def test_every_push_lands(quirk, store, tmp_path, monkeypatch):
    with mock(quirk) as server:
        isolate(monkeypatch, server.url)
        for name in ("glider", "acorn", "r-pentomino"):
            store.import_pattern(name)
            sharing.push(store, URL)
        assert cloned(tmp_path) == ids(store)


@pytest.mark.parametrize("is_quoted", [True, False])
def test_a_push_that_is_overtaken_at_either_form_of_etag_loses_nothing(
    is_quoted, store, tmp_path, monkeypatch
):
    rivals = []

    class Overtaken(Unquoted):
        def write(self, path, data):
            if path == INDEX and rivals and ('"' in self.headers["If-Match"]) == is_quoted:
                self.server.files[path] = rivals.pop()
            super().write(path, data)

    with mock(Overtaken) as server, Store.init(tmp_path / "rival") as rival:
        isolate(monkeypatch, server.url)
        store.import_pattern("glider")
        sharing.push(store, URL)
        before = server.files[INDEX]
        rival.import_pattern("r-pentomino")
        sharing.push(rival, URL)
        rivals.append(server.files[INDEX])  # The rival's index is held back until the worst moment.
        server.files[INDEX] = before
        store.import_pattern("acorn")
        sharing.push(store, URL)
        assert cloned(tmp_path) == ids(store) | ids(rival)


@pytest.mark.parametrize(
    ("quirk", "message"),
    [(NeverMatches, "even with the file's own ETag"), (IgnoresUnquoted, "does not enforce conditional")],
)
def test_a_server_with_no_safe_form_of_etag_is_refused(quirk, message, store, monkeypatch):
    with mock(quirk) as server:
        isolate(monkeypatch, server.url)
        store.import_pattern("glider")
        sharing.push(store, URL)
        before = server.files[INDEX]
        store.import_pattern("acorn")
        with pytest.raises(RemoteError, match=message):
            sharing.push(store, URL)
        assert server.files[INDEX] == before
