import pytest
from support import contents, naive
from support.patterns import GLIDER, moved

from lifestore import Edit, Pattern, Rule

BLOCK = {(0, 0), (1, 0), (0, 1), (1, 1)}


@pytest.mark.parametrize(
    ("options", "cells"),
    {
        "--place block --at -5,1e1": GLIDER | moved(BLOCK, -5, 10),
        "--place block --mode xor --place xs4_33 --at 9,9": GLIDER ^ BLOCK | moved(BLOCK, 9, 9),
        "--place block --at 1,1 --mode and": GLIDER & moved(BLOCK, 1, 1),
        "--place block --mode subtract": GLIDER - BLOCK,
        "--place g@40": GLIDER | moved(GLIDER, 10, 10),
        "--clear 0,0,2,2 --place g --orient 90 --orient flip-x --at 7,0": {(7 + y, x) for x, y in GLIDER},
        "--set 5,5,6,6 --clear 1,0 --set -1,-1": GLIDER - {(1, 0)} | moved(BLOCK, 5, 5) | {(-1, -1)},
        "--shift 1,0 --crop 0,0,2,2 --shift 0,10^20": moved({(2, 0), (1, 2), (2, 2)}, 0, 10**20),
        "--crop 0,0,2,2 --shift=1,0": moved(GLIDER, 1, 0),
        "--rotate 90 --flip y": {(2 - y, 2 - x) for x, y in GLIDER},
        "--flip y --rotate 90": {(y, x) for x, y in GLIDER},
    }.items(),
)
def test_changes_apply_in_the_order_typed(options, cells, cli, store):
    store.import_pattern("glider", "g")
    cli("edit", "g", *options.split())
    assert set(store.pattern("g")) == cells


def test_an_edit_is_one_generation_with_the_same_number(cli, store):
    store.import_pattern("glider", "g")
    parent = store.evolve("g", to=8)
    edited = cli.json("edit", "g", "--rule", "HighLife", "--set", "9,9", "-m", "why not")
    fields = [edited[name] for name in ("kind", "parent", "generation", "rule", "population", "message")]
    assert fields == ["edit", parent.id, "8", "B36/S23", "6", "why not"]
    cli("undo")
    assert store.show("g").id == parent.id


def test_what_if_a_glider_had_come(cli, store):
    store.import_pattern("gosper-gun", "gun")
    cli("edit", "gun@300", "--as", "hit", "--place", "glider", "--at", "0,-15")
    start = set(store.pattern("gun@300")) | moved(GLIDER, 0, -15)
    assert store.show("gun").generation == 0
    assert set(store.pattern("hit@400")) == naive(start, Rule.parse("Life").table, 100)
    assert store.diff("gun@400", "hit@400").died > 0


def test_placing_from_a_file_an_id_and_standard_input(cli, store, tmp_path):
    first = store.import_pattern(Pattern([(50, 50)]), "g")
    (tmp_path / "g").write_text("#CXRLE Pos=3,4\nx = 1, y = 1, rule = B2/S\no!")
    options = ["--place", "./g", "--place", first.id[:8], "--at", "7,7", "--place", "-"]
    assert "was made for B2/S" in cli("edit", "g", *options, input="2o!").stderr
    assert store.pattern("g") == Pattern([(50, 50), (3, 4), (7, 7), (0, 0), (1, 0)])


def test_into_a_history_on_a_grid_and_back(cli, store, tmp_path):
    first = store.import_pattern("glider", "g")
    header = "x = 3, y = 1, rule = LifeHistory\n"
    (tmp_path / "marks.rle").write_text(f"{header}D.B!")
    options = "--rule LifeHistory:T30,30 --set 5,5,6,5 --state 4 --place marks.rle --at 7,7 --orient 90"
    assert cli("edit", "g", *options.split(), "--change-state", "2,4").stderr == ""
    marks = dict.fromkeys([(5, 5), (6, 5), (7, 7), (7, 9)], 4)
    assert store.pattern("g") == Pattern(dict.fromkeys(GLIDER, 1) | marks, "LifeHistory:T30,30")
    assert "marks were dropped" in cli("edit", "g", "--rule", "Life").stderr
    assert store.show("g").root == first.root
    assert (
        "marks were dropped" in cli("edit", "g", "--place", "-", "--at", "9,9", input=f"{header}DBC!").stderr
    )
    assert set(store.pattern("g")) == GLIDER | {(9, 9)}


def test_a_ref_keeps_its_table_when_the_file_is_gone(cli, store, tmp_path):
    def table(folder, outcome):
        (path := tmp_path / folder / "Fading.rule").parent.mkdir()
        header = "@RULE Fading\n@TABLE\nn_states:3\nneighborhood:vonNeumann\nsymmetries:none\n"
        path.write_text(f"{header}2,0,0,0,0,{outcome}\n")
        return Rule.read(path)

    old, new = table("old", 0), table("new", 1)
    store.import_pattern(Pattern({(0, 0): 2}, old), "p")
    cli(
        "edit", "p", "--rule", "Fading:T50,50", "--place", "-", "--at", "5,5", input="x=1,y=1,rule=Fading\nB!"
    )
    assert store.pattern("p") == Pattern(
        {(0, 0): 2, (5, 5): 2}, Rule.parse("Fading:T50,50", folders=[tmp_path / "old"])
    )
    assert store.edit("p", Edit().rule("Fading")).rule == old
    cli.env["LIFESTORE_RULES"] = str(tmp_path / "new")
    cli("edit", "p", "--as", "by-variable", "--rule", "Fading")
    cli("edit", "p", "--as", "by-folder", "--rule", "Fading", "--rules", "old")
    cli("edit", "p", "--as", "by-path", "--rule", "new/Fading.rule")
    assert [store.show(ref).rule for ref in ("by-variable", "by-folder", "by-path")] == [new, old, new]
    assert "another table of that name" in cli("diff", "p", "by-path").stderr


def test_huge_states_are_edited_as_trees(cli, store):
    store.import_pattern(Pattern(), "g")
    options = "--set 1,1,1e100,1e100 --clear 1,1,1e50,1e50 --rotate 180 --shift -1,-1"
    assert cli.json("edit", "g", *options.split())["population"] == str(10**200 - 10**100)
    assert (0, 0) in store.pattern("g") and (10**100 - 1, 10**100 - 1) not in store.pattern("g")


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("g", 2, "Give a change"),
        ("g --at 1,1 --place block", 2, "has to follow"),
        ("g --place block --at 1,1 --at 5,5", 2, "one --at"),
        ("g --set 1,000,2,000", 2, "comma inside a number"),
        ("g --set 1.5,2", 2, "not a whole number"),
        ("g --crop 5,5,0,0", 2, "ends before it starts"),
        ("g --rule B9/S", 2, "only 8 neighbours"),
        ("g --state 2", 2, "has to follow the --set"),
        ("g --set 0,0 --state 2", 1, "B3/S23 has no state 2"),
        ("g --rule /2/3 --set 0,0 --state 2 --rule Life", 1, "--change-state"),
        ("g --rule Life:T4,4", 1, "4 cells outside the grid of B3/S23:T4,4\nhint: add --shift -1,-1 to"),
        ("g --rule Life:T0,2", 1, "add --crop 0,-1,2,0 to drop them"),
        ("g --set 0,0 --place glidr", 1, "no ref, file, built-in pattern or apgcode 'glidr'"),
        ("g --shift 1e300,0", 1, "10^300"),
        ("g@4 --set 0,0", 1, "--as"),
    ],
)
def test_a_refused_edit_changes_nothing(arguments, status, cause, cli, store):
    store.import_pattern("glider", "g")
    before = contents(store)
    assert cause in cli("edit", *arguments.split(), status=status).stderr
    assert contents(store) == before
