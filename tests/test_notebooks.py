"""Pickles, copies and what a notebook shows."""

import copy
import inspect
import pickle
import sys

import pytest
from support import soup

from lifestore import Edit, Pattern, Rule, Store

TABLE = """@RULE Fade
@TABLE
n_states:3
neighborhood:vonNeumann
symmetries:rotate4
0,1,0,0,0,2
@COLORS
2 9 8 7
"""


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_copies_outlive_the_store(tmp_path, clone):
    (tmp_path / "Fade.rule").write_text(TABLE)
    states = {cell: 1 + sum(cell) % 2 for cell in soup(1, 60, x=-30)}
    patterns = [
        Pattern(),
        Pattern.parse("#N Name\n#C text\n#CXRLE Pos=0,0\nx = 3, y = 1\n3o!").replace(generation=7),
        Pattern(states, "/2/3:T200,200"),
        Pattern(states, Rule.read(tmp_path / "Fade.rule")),
    ]
    with Store.init(tmp_path) as store:
        store.import_patterns({f"p{index}": pattern for index, pattern in enumerate(patterns)})
        copies = [clone(store.pattern(f"p{index}")) for index in range(len(patterns))]
    for original, copied in zip(patterns, copies, strict=True):
        assert dict(copied.items()) == dict(original.items())
        assert copied.to_text() == original.to_text()
        assert copied.evolve(3) == original.evolve(3)
    assert copies[3].rule.colours[1] == (9, 8, 7)


def test_a_pickle_follows_the_distinct_nodes_at_any_depth():
    far = Pattern([(0, 0), (10**300, -(10**300))])
    full = Pattern.rectangle((0, 0, 10**30, 10**30))
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(len(inspect.stack(0)) + 60)
    try:
        pickles = [pickle.dumps(far), pickle.dumps(full)]
        assert list(map(pickle.loads, pickles)) == [far, full]
    finally:
        sys.setrecursionlimit(limit)
    assert max(map(len, pickles)) < 200_000
    assert set(pickle.loads(pickles[0])) == set(far)
    assert pickle.loads(pickles[1]).population == (10**30 + 1) ** 2


def test_generations_and_diffs_show_as_html(tmp_path):
    with Store.init(tmp_path) as store:
        imported = store.import_pattern("glider", message="<script>alert(1)</script>")
        diff, settled = (
            store.diff("glider", "glider@4"),
            store.evolve("r-pentomino", until_stable=True, new_ref="r"),
        )
        for value in (imported, diff, settled, store.show("glider@3"), store.log("glider@3")[0]):
            assert value._repr_html_().count("data:image/png") == 1
        assert "<script" not in imported._repr_html_()
        assert "1,103" in settled._repr_html_()
        assert "4, in green" in diff._repr_html_()
    assert "&lt;script&gt;" in imported._repr_html_()
    assert "<img" not in settled._repr_html_()


@pytest.mark.parametrize("rule", ["B3/S23", "/2/3"])
def test_a_copy_replaces_all_in_its_box(rule):
    ground = Pattern.rectangle((0, 0, 9, 9), rule, Rule.parse(rule).states - 1)
    glider = Pattern.read("glider").at(8, 2)
    outside = {(x, y): state for (x, y), state in ground.items() if not (x >= 8 and 2 <= y <= 4)}
    assert dict(Edit().place(glider, mode="copy")(ground).items()) == outside | dict(glider.items())
    assert Edit().place(Pattern(), mode="copy")(ground) == ground
