"""Files, names, apgcodes, Generations and Patterns in place of revisions."""

import io
import json
import os
import pickle
from urllib.error import HTTPError
from urllib.parse import quote, unquote
from urllib.request import Request, urlopen

import pytest
from support import contents, naive, soup

from lifestore import InputError, NotFoundError, Pattern, Store, analysis, pictures
from lifestore.viewer import Viewer

LIFE = Pattern().rule.table
GLIDER = set(Pattern.read("glider"))


@pytest.fixture(autouse=True)
def in_the_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def files_of(folder):
    return {
        path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and "lock" not in path.name
    }


@pytest.mark.parametrize("rule", ["B3/S23", "/2/3", "B3/S23:T30,20", "B026/S1", "R2,C0,M1,S5..8,B5..6,NM"])
def test_a_file_is_what_its_import_would_be(store, rule):
    Pattern(soup(1, 8), rule, generation=3, comments="a soup").write("soup.rle")
    apart = [Store.empty().show("soup.rle" + suffix) for suffix in ("", "@10", "@10@21", "@10~", "@10**1")]
    store.import_pattern("soup.rle")
    assert apart == [store.show("soup" + suffix) for suffix in ("", "@10", "@10@21", "", "@10")]
    assert Store.empty().log("soup.rle@10@21") == store.log("soup@10@21")
    assert Pattern.read("soup.rle@10") == store.pattern("soup@10")
    for wrong in ("soup.rle@2", "soup.rle~"):
        with pytest.raises(NotFoundError, match="history"):
            store.show(wrong)


def test_names_and_apgcodes_need_no_store(tmp_path):
    store = Store.empty()
    assert set(store.pattern("glider@6")) == naive(GLIDER, LIFE, 6)
    assert store.show("xq4_153@10^30").population == 5
    assert [each.population for each in analysis.sample(store, "diehard", start=129, end=130)] == [2, 0]
    assert analysis.bisect(store, Pattern.read("diehard"), lambda cells: not cells).generation == 130
    assert pictures.animate(store, "glider@2", to=5).frames == 4
    for write in (
        lambda: store.import_pattern("glider"),
        lambda: store.evolve("glider", new_ref="a"),
        store.gc,
    ):
        with pytest.raises(NotFoundError, match="no store"):
            write()
    assert not os.listdir(tmp_path)


def test_reading_a_source_changes_nothing_in_a_store(store, monkeypatch):
    monkeypatch.setattr("lifestore.engine.trajectory._SECONDS_WORTH_SAVING", 0)
    store.import_pattern("acorn", "kept")
    before = files_of(store.path)
    store.pattern("acorn@10^6").evolve(10**6)
    analysis.sample(store, "acorn", end=10**4, count=3)
    assert files_of(store.path) == before
    store.show("kept@10^6")
    assert files_of(store.path) != before


def test_a_ref_or_an_id_wins(store):
    id = store.import_pattern("block", "glider").id
    for name in ("glider", "glider@1", id[:6], "glider@home.rle", "a@2", "a@2@3", "a.rle~"):
        Pattern.read("blinker").write(name, "rle")
    assert [store.show(name).population for name in ("glider", "glider@1", id[:6])] == [4, 4, 4]
    for name, generation in {
        "./glider": 0,
        "glider@home.rle": 0,
        "glider@home.rle@7": 7,
        "a@2": 0,
        "a@2@3": 0,
        "a@2@4": 4,
        "a.rle~": 0,
        "a.rle~@5": 5,
    }.items():
        assert (store.show(name).population, store.show(name).generation) == (3, generation)


def test_a_mistake_is_named(store):
    store.import_pattern("block", "engine")
    for text, error, words in [
        ("enigne@5", NotFoundError, "no ref or generation 'enigne'.*did you mean 'engine'"),
        ("glidr", NotFoundError, "did you mean the built-in glider"),
        ("gone@home.rle", NotFoundError, "'gone@home.rle'.*check the path"),
        (".lifestore", NotFoundError, "is a folder"),
        ("glider@x", InputError, "'x' is not a whole number"),
        ("engine@x", InputError, "'x' is not a whole number"),
        ("-", NotFoundError, "no ref"),
        ("a\0b", NotFoundError, "no ref"),
    ]:
        with pytest.raises(error) as caught:
            store.show(text)
        with pytest.raises(error, match=words):
            raise error(f"{caught.value.message}: {caught.value.hint}")


def test_a_stream_is_read_once_and_a_file_each_time():
    store = Store.empty()
    store.set_sources(stdin=io.BytesIO(b"3o!"))
    assert store.diff("-", "-@1").born == 2
    for name in ("glider", "block"):
        Pattern.read(name).write("p.rle")
        assert store.pattern("p.rle@4") == Pattern.read(name).evolve(4)


def test_new_refs_start_from_sources(store):
    assert store.evolve("acorn@5", to=9, new_ref="a").id == store.show("acorn@5@9").id
    store.edit("glider@2", lambda cells: cells.shift(1, 0), new_ref="b")
    store.set_ref("c", "xs4_33")
    assert [[each.kind for each in store.log(name)] for name in "abc"] == [
        ["evolve", "evolve", "import"],
        ["edit", "evolve", "import"],
        ["import"],
    ]
    imported = store.import_pattern("glider@2")
    assert (imported.kind, imported.generation) == ("import", 2)
    assert set(store.pattern("glider-2")) == naive(GLIDER, LIFE, 2)
    assert store.fsck(recompute=True).ok
    before = contents(store)
    with pytest.raises(NotFoundError, match="no ref 'acorn'"):
        store.evolve("acorn")
    assert contents(store) == before


@pytest.mark.parametrize("text", ["g", "g@6", "g@2@6", "glider@2@6"])
def test_a_generation_does_as_a_revision(tmp_path, text):
    with Store.init(tmp_path) as store:
        store.import_pattern("glider", "g", message="ours")
        generation = store.show(text)
        cells = naive(GLIDER, LIFE, generation.generation)
        store.show("g@100")
        assert set(store.pattern(generation)) == cells
        assert store.log(generation) == store.log(text)
        assert store.diff(generation, text).bbox is None
        assert analysis.sample(store, generation, end=9) == analysis.sample(store, text, end=9)
        assert (
            analysis.bisect(store, generation, lambda a, b: a != b, other=generation, end=9).generation
            is None
        )
        assert pictures.animate(store, generation, to=9).data == pictures.animate(store, text, to=9).data
        with pytest.raises(InputError, match="not a ref"):
            store.evolve(generation)
    with Store.open(tmp_path) as store:
        assert set(store.pattern(generation)) == cells
        assert store.evolve(generation, steps=1, new_ref="on").parent == generation.id
        assert store.show(pickle.loads(pickle.dumps(generation))) == generation
        assert store.fsck().ok


def test_a_generation_of_another_store_is_refused(store):
    with Store.init("other") as other:
        other.import_pattern("glider")
        with pytest.raises(NotFoundError, match="not in this store"):
            store.show(other.show("glider@3"))


def asked(viewer, path):
    try:
        with urlopen(Request(f"{viewer.url()}api/{path}", headers={"X-Lifestore": "1"})) as answer:
            return json.load(answer)
    except HTTPError as error:
        error.close()
        return error.code


@pytest.mark.parametrize("has_store", [True, False])
def test_the_viewer_serves_only_the_files_that_it_was_given(store, tmp_path, has_store):
    store = store if has_store else Store.empty()
    Pattern.read("glider").write("a@b.rle")
    Pattern.read("block").write("private.rle")
    with Viewer(store, 0) as viewer:
        name, _, number = unquote(viewer.url("a@b.rle@4").partition("#rev=")[2]).partition("@")
        os.unlink("a@b.rle")
        first, later = (asked(viewer, f"state?rev={name}@{n}") for n in (0, number))
        assert asked(viewer, f"diff/{first['id']}/{later['id']}")["born"] == "4"
        assert [ref["name"] for ref in asked(viewer, "refs")["refs"]] == [name]
        assert asked(viewer, f"history?rev={name}")["length"] == 1
        for text in ("private.rle", "private.rle@1", "private.rle@1~", str(tmp_path / "private.rle"), "-"):
            assert [asked(viewer, f"{route}?rev={quote(text)}") for route in ("state", "history")] == [
                404,
                404,
            ]
