import re
import struct
import subprocess

import pytest
from support.rules import GOLLYS

from lifestore import Grid, Rule, RuleError

SUFFIXES = {
    ":T30,20": [":t30,20", ":T30+0,20", ":T30+60,20", ":T030,20"],
    ":T30,30": [":T30", ":T30,"],
    ":T0,20": [":T,20"],
    ":P30,0": [],
    ":T30+5,20": [":T30+35,20"],
    ":T30,20-2": [":T30,20-22"],
    ":K30*,20": [],
    ":K30,20*": [":K30,20"],
    ":K30*+1,20": [":K30*+7,20", ":K30*-1,20"],
    ":K31*,20": [":K31*+1,20"],
    ":C30,20": [],
    ":S30": [":s30"],
    "": [":", ":T", ":K", ":T0,0", ":P0"],
}


@pytest.mark.parametrize("family", ["B3/S23", "/2/3", "LifeHistory", "B017/S1"])
def test_spellings_are_one_grid_with_one_name(family):
    for suffix, spellings in SUFFIXES.items():
        rule = Rule.parse(family + suffix)
        assert str(rule) == family + suffix
        assert {Rule.parse(family + spelling) for spelling in spellings} <= {Rule.decode(rule.encode())}


@pytest.mark.parametrize("program", GOLLYS)
def test_bgolly_gives_each_spelling_the_same_name(program, tmp_path):
    for suffix, spellings in SUFFIXES.items():
        for spelling in (suffix, *spellings):
            (tmp_path / "in.rle").write_text(f"x = 2, y = 2, rule = B3/S23{spelling}\n2o$2o!")
            command = [program, "-m", "0", "-o", "out.rle", "in.rle"]
            subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
            assert re.search(r"B3/S23(\S*)", (tmp_path / "out.rle").read_text())[1] == suffix, spelling


@pytest.mark.parametrize(
    ("suffix", "cause"),
    {
        ":X30": "misspelt",
        ":T30,20,10": "misspelt",
        ":T2000000001,5": "past the limit",
        ":S30,20": "square",
        ":K0,20": "infinite side",
        ":T30+1,0": "infinite side",
        ":T30*,20": "stray",
        ":K30*,20*": "stray",
        ":P30+1,20": "a plane cannot have",
        ":T30+1,20+1": "two shifts",
        ":K30*,20+1": "not twisted",
    }.items(),
)
def test_a_bad_grid_is_refused_with_its_cause(suffix, cause):
    with pytest.raises(RuleError, match=cause):
        Rule.parse("B3/S23" + suffix)


def test_a_grid_is_centred_as_in_golly():
    grid = Rule.parse("Life:T5,4-1").grid
    assert grid == Grid("torus", 5, 4, (0, -1))
    assert (grid.columns, grid.rows) == (range(-2, 3), range(-2, 2))


def test_the_bytes_of_a_grid():
    assert Rule.parse("Life:K30*+1,20").encode()[65:] == b"\3" + struct.pack("<IIii", 30, 20, 1, 0) + b"\1\0"
    with pytest.raises(RuleError, match="canonical"):
        Rule.decode(Rule.parse("Life").encode()[:65] + b"\2" + struct.pack("<IIii", 30, 20, 35, 0) + b"\0\0")
