import pytest
from lifestore_cli.main import run
from support import contents
from support.naive_finding import TURNS, placed

from lifestore import Edit, Pattern

GLIDER, BLOCK, EATER, LOAFER = map(Pattern.read, ("glider", "block", "eater", "loafer"))


def test_a_match_says_how_to_place_the_needle_again(cli, store):
    cells = {}
    for place, name in enumerate(TURNS):
        cells |= placed(dict(LOAFER.evolve(place % 7).items()), name, -(10**20), 40 * place)
    store.import_patterns({"fleet": Pattern(cells), "ship": LOAFER})
    found = cli.json("find", "loafer", "fleet")
    assert (found["count"], found["truncated"], found["phases"]) == ("8", False, 7)
    assert [match["orientation"] for match in found["matches"]] == found["orientations"] == list(TURNS)
    again = "--place ship@{phase} --orient {orientation} --at {x},{y} --mode xor"
    cli("edit", "fleet", *(word for match in found["matches"] for word in again.format(**match).split()))
    assert not store.pattern("fleet")


def test_a_list_that_is_cut_says_so(cli, store):
    store.import_pattern("gosper-gun", "gun")
    assert cli("find", "glider", "gun@3e30", "--limit", "2").stdout.splitlines() == [
        " x   y  orientation  phase",
        "23   9  identity         3",
        "30  17  identity         1",
        f"{10**29:,} matches, looked for in 8 orientations and 4 phases; "
        "the first 2 are listed, and --limit lists more",
    ]
    assert "; the first is listed, and" in cli("find", "glider", "gun@3e30", "-n", "1").stdout
    found = cli.json("find", "xq4_153", "gun@3e30")
    assert (found["count"], found["truncated"], len(found["matches"])) == (str(10**29), True, 10_000)


def test_options_apply_to_the_substitution_that_they_follow(cli, store, tmp_path):
    turned, crowded = EATER.rotate(180).at(20, 0), EATER.at(40, 0) | Pattern([(46, 0)])
    store.import_pattern(EATER | turned | crowded | GLIDER.at(0, 30), "p")
    (tmp_path / "room.rle").write_text("#CXRLE Pos=6,0\nx = 1, y = 1, rule = LifeHistory\nD!")
    assert [match["x"] for match in cli.json("find", "eater", "p", "--mask", "room.rle")["matches"]] == [
        "0",
        "20",
    ]
    first = "--substitute eater block --orientations identity,90 --mask room.rle"
    edited = cli.json("edit", "p", *first.split(), "--substitute", "glider", "xs0_0", "--phases", "1")
    assert edited["substituted"] == "2" and store.pattern("p") == BLOCK | turned | crowded
    assert (
        "replaced 1 match of eater"
        in cli("edit", "p", "--substitute", "eater", "block", "--border", "3").stdout
    )
    assert store.pattern("p") == BLOCK | BLOCK.at(22, 2) | crowded


def test_an_edit_substitutes_with_or_without_a_store(store):
    edit = Edit().substitute(EATER, BLOCK, orientations=["180"], mask=BLOCK.at(9, 9)).shift(1, 0)
    assert edit in {edit} and edit(EATER.rotate(180)) == BLOCK.at(3, 2)
    store.import_pattern(EATER.rotate(180), "p")
    assert store.edit("p", edit).bbox == (3, 2, 4, 3)


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("find eatr p", 1, "built-in eater"),
        ("find xs0_0 p", 1, "no live cells"),
        ("find block p --orientations 90,up", 1, "no orientation 'up'"),
        ("find block p --border wide", 2, "wide"),
        ("edit p --border 2 --substitute block eater", 2, "has to follow the --substitute"),
        ("edit p --substitute block eater --phases 1 --phases 2", 2, "takes one --phases"),
        ("edit p --substitute block pulsar", 1, "outside the grid"),
    ],
)
def test_a_refusal_changes_nothing(store, monkeypatch, capsys, arguments, status, cause):
    store.import_pattern("block", "p", "B3/S23:P10,10")
    before = contents(store)
    monkeypatch.chdir(store.path.parent)
    assert run(arguments.split()) == status
    assert cause in capsys.readouterr().err and contents(store) == before


def test_diff_reports_the_translation_that_it_ignores(cli, store):
    store.import_patterns({"g": GLIDER, "later": GLIDER.shift(10, -(10**30)) | Pattern([(-5, 7)])})
    diff = cli.json("diff", "g", "later", "--ignore-translation")
    assert (diff["translation"], diff["born"], diff["died"]) == (["10", str(-(10**30))], "1", "0")
    assert diff["born_bbox"] == ["-5", "7", "-5", "7"]
    assert cli.json("diff", "g", "later")["translation"] is None
    text = cli("diff", "g", "g@1000", "--ignore-translation").stdout
    assert "moved  by (250, 250)" in text and "the same, but for that move" in text
