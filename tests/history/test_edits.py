"""Edits as values."""

import pytest

from lifestore import Edit, InputError, Pattern, PatternWarning

GLIDER, BLOCK = Pattern.read("glider"), Pattern.read("block")


def test_changes_apply_in_order():
    edit = Edit().set((0, 0, 2, 0)).clear((1, 0, 1, 0)).shift(10, 0).place(BLOCK, at=(10, 0), mode="xor")
    assert set(edit(Pattern())) == {(12, 0), (11, 0), (10, 1), (11, 1)}
    turned = Edit().place(GLIDER, at=(5, 5), orient=["90", "flip-x"]).crop((0, 0, 9, 9)).rule("HighLife")
    assert turned(BLOCK.shift(50, 0)) == GLIDER.rotate(90).flip("x").at(5, 5).replace(rule="HighLife")
    assert Edit().rotate(270).flip("y")(GLIDER) == GLIDER.rotate(270).flip("y")


def test_an_edit_is_a_value_that_gives_the_same_id_as_the_command(store, cli):
    start = Edit().place(GLIDER, at=(-9, -9), orient="180")
    edit = start.shift(1, 2)
    assert len({start, edit, start.shift(1, 2)}) == 2
    store.import_pattern("acorn")
    typed = cli.json(
        "edit", "acorn", "--as", "typed", "--place=glider", "--at=-9,-9", "--orient=180", "--shift=1,2"
    )
    assert store.edit("acorn", edit).id == typed["id"]


def test_placing_a_pattern_of_another_rule_warns():
    with pytest.warns(PatternWarning, match="made for B36/S23"):
        Edit().place(GLIDER.replace(rule="HighLife"))(BLOCK)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Edit().place("glider"),
        lambda: Edit().place(GLIDER, mode="nand"),
        lambda: Edit().place(GLIDER, orient="45"),
        lambda: Edit().place(GLIDER, at=(1.5, 0)),
        lambda: Edit().place(GLIDER, at=5),
        lambda: Edit().set((5, 5, 0, 0)),
        lambda: Edit().shift("1", 0),
        lambda: Edit().rotate(45),
        lambda: Edit().flip("z"),
        lambda: Edit().rule("B9/S"),
        lambda: Edit()("acorn"),
    ],
)
def test_a_bad_change_is_refused_at_once(make):
    with pytest.raises(InputError):
        make()
