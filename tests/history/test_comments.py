"""Comments on their way from a file, through a store, to an export."""

import io

import pytest
from support import bgolly, contents, needs_golly

from lifestore import Pattern, Store

COMMENTS = ["#N Blinker", "#O John Conway", "#C", "#C Blinker", "#C #N is no tag here"]
TEXT = "\n".join(["#C", *COMMENTS, "x = 3, y = 1", "3o!"]).encode()
BARE = TEXT.replace(b"#N B", b"#C B").replace(b"#O", b"#C")


def exported(store, revision, format="rle", **options):
    store.export(revision, text := io.StringIO(), format, **options)
    return [line for line in text.getvalue().splitlines() if line[:3].strip() in ("#N", "#O", "#C")]


@pytest.mark.parametrize("format", ["rle", "mc"])
def test_names_and_authors_stay_such(tmp_path, format):
    with Store.init(tmp_path) as store:
        store.import_pattern(TEXT, "b")
        store.evolve("b", to=5, message="later")
        store.gc()
    with Store.open(tmp_path) as store:
        assert exported(store, "b~", format) == exported(store, "b~", format, comments=True) == COMMENTS
        assert exported(store, "b", format) == ["#C later"]
        assert exported(store, "b", format, comments=True) == [*COMMENTS, "#C later"]
        assert exported(store, "b@9", format, comments=True, region=(0, 0, 1, 1)) == COMMENTS
        store.export("b~", tmp_path / "again", format)
        assert store.show(tmp_path / "again") == store.show("b~")


def test_tags_are_in_no_id_and_no_record(store, tmp_path):
    with Store.init(tmp_path / "bare") as bare:
        # This is the id that release 1.0 gives.
        assert (
            store.import_pattern(TEXT, "b").id
            == bare.import_pattern(BARE, "b").id
            == "cbe2ccff6fb891c116b971d964090fb20fa29b1b3a424433c748fecd119a949f"
        )
        assert contents(store).keys() == contents(bare).keys()
    assert (store.path / "format").read_text().split() == ["lifestore", "1"]
    assert store.fsck().ok


def test_tags_go_with_their_import_and_may_be_lost(store):
    store.import_pattern(TEXT, "b")
    (path,) = store.path.glob("tags/*")
    path.write_bytes(b"0 #R\n\xff")
    assert {line[:2] for line in exported(store, "b")} == {"#C"}
    store.delete_ref("b")
    store.gc(expire_reflog=0)
    assert not path.exists()


def test_other_comments_have_no_tags(store):
    store.import_pattern(TEXT, "b", message="mine")
    assert exported(store, "b") == ["#C mine"]


@needs_golly
@pytest.mark.parametrize("name", ["b.rle", "b.mc"])
def test_golly_reads_them(tmp_path, name):
    (pattern := Pattern.read(TEXT).shift(5, 7)).write(tmp_path / name)
    assert Pattern.read(bgolly(tmp_path / name, 1, tmp_path / "out.mc")) == pattern.evolve(1)
