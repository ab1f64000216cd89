"""Sharing the rules of format 2."""

import io
from contextlib import ExitStack

import pytest
from support import contents
from support.families import fill_families, format_of, soup_of, table
from support.stores import edge_count, fill, ids, is_clean

from lifestore import ConflictError, FormatError, Store, sharing
from lifestore.sharing.remotes.backend import FolderBackend


@pytest.fixture
def new_store(tmp_path):
    with ExitStack() as stores:
        yield lambda name: stores.enter_context(Store.init(tmp_path / name))


@pytest.fixture(params=["store", "bucket"])
def hub(request, tmp_path, new_store):
    """The folder of an empty remote."""
    (tmp_path / "hub").mkdir()
    return new_store("hub").path if request.param == "store" else tmp_path / "hub"


def bundled(store, *refs, **options):
    sharing.create_bundle(store, file := io.BytesIO(), refs, **options)
    return file.getvalue()


def test_every_family_arrives_and_runs(store, hub, new_store):
    sharing.push(fill_families(store), hub, edges=True)
    pulled = sharing.pull(copy := new_store("copy"), hub, edges=True)
    assert (ids(copy), format_of(hub), format_of(copy.path)) == (ids(store), 2, 2)
    assert pulled.edges == edge_count(store) == 2 * len(ids(store))
    assert is_clean(copy, recompute=True)
    for name in ids(store):
        assert copy.evolve(f"{name}~1", to=8, new_ref=f"again/{name}").edges_reused == 1
        assert copy.evolve(name, to=12).id == store.evolve(name, to=12).id
    assert len(sharing.push(copy, hub, ids(store)).changes) == len(ids(store))


def test_a_bundle_with_a_base_has_its_table(store, tmp_path, new_store):
    store.import_pattern(soup_of(table()), "p")
    sharing.pull(copy := new_store("copy"), store.path)
    store.evolve("p", to=5)
    for base in ("p~1", "p"):
        assert sharing.list_bundle(io.BytesIO(bundled(store, bases=base))).refs["p"].rule == table()
    sharing.create_bundle(store, tmp_path / "more.bundle", bases="p~1")
    sharing.pull(copy, tmp_path / "more.bundle")
    assert copy.pattern("p") == store.pattern("p")


def test_life_alone_is_format_1_from_any_store(store, hub):
    before, life = bundled(fill(store), edges=True), ids(store)
    store.import_pattern(soup_of(table()), "table")
    store.evolve("table", to=5)
    assert bundled(store, *life, edges=True) == before
    sharing.push(store, hub, life, edges=True)
    assert format_of(hub) == 1
    sharing.push(store, hub, "table")
    store.evolve("acorn", steps=1)
    sharing.push(store, hub, "acorn")
    assert format_of(hub) == 2


@pytest.mark.parametrize("through", ["bundle", "bucket"])
def test_a_fetch_of_life_leaves_the_other_rules_out(store, tmp_path, new_store, through):
    store.import_pattern("glider")
    store.import_pattern(store.pattern("glider").replace(rule="B3/S23:T20,20"), "torus")
    store.evolve("torus", to=5)
    store.edit("torus", lambda pattern: pattern.replace(rule="B3/S23"), new_ref="unwrapped")
    store.import_pattern(store.pattern("torus").replace(rule="B3/S23"), "same-cells")
    if through == "bundle":
        sharing.create_bundle(store, source := tmp_path / "all.bundle", edges=True)
    else:
        (source := tmp_path / "bucket").mkdir()
        sharing.push(store, source, ["glider", "torus", "unwrapped"])
        sharing.push(store, source)
    sharing.pull(copy := new_store("copy"), source, ["glider", "same-cells"], edges=True)
    assert (format_of(copy.path), copy.stats().generations, is_clean(copy)) == (1, 2, True)
    sharing.fetch(copy, source, "unwrapped")
    assert (format_of(copy.path), copy.log("fetched/unwrapped")) == (2, store.log("unwrapped"))
    copy.gc(expire_reflog=0)
    assert (format_of(copy.path), is_clean(copy)) == (2, True)


def test_a_refused_push_does_not_raise_the_format(store, hub, new_store):
    (other := new_store("other")).import_pattern("glider", "p")
    sharing.push(other, hub)
    store.import_pattern(soup_of("/2/3"), "p")
    with pytest.raises(ConflictError, match="diverged"):
        sharing.push(store, hub)
    assert format_of(hub) == 1


@pytest.mark.parametrize("order", [1, -1])
def test_pushes_at_once_leave_a_bucket_at_the_higher_format(new_store, tmp_path, monkeypatch, order):
    (bucket := tmp_path / "bucket").mkdir()
    slow, quick = stores = [new_store("life"), new_store("table")][::order]
    for store, rule in zip(stores[::order], ("B3/S23", table()), strict=True):
        store.import_pattern(soup_of(rule), store.path.parent.name)

    def overtaken(*arguments):
        monkeypatch.undo()
        sharing.push(quick, bucket)
        return FolderBackend.swap(*arguments)

    monkeypatch.setattr(FolderBackend, "swap", overtaken)
    sharing.push(slow, bucket)
    sharing.pull(copy := new_store("copy"), bucket)
    assert (format_of(bucket), ids(copy)) == (2, ids(slow) | ids(quick))


def test_an_index_cannot_understate_its_packs(store, tmp_path, new_store):
    store.import_pattern(soup_of("/2/3"), "p")
    (bucket := tmp_path / "bucket").mkdir()
    sharing.push(store, bucket)
    index = bucket / "lifestore-index"
    index.write_bytes(index.read_bytes().replace(b"bucket 2", b"bucket 1"))
    with pytest.raises(FormatError, match="higher than its index says"):
        sharing.pull(copy := new_store("copy"), bucket)
    assert (format_of(copy.path), len(contents(copy))) == (1, 1)
