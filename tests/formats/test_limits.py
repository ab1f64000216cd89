"""Small files that stand for enormous things get a right result or a refusal that names the limit."""

import gzip
import subprocess
import sys

import pytest
from support.patterns import evolved

from lifestore.errors import LimitError
from lifestore.pattern import Pattern

UNDER_A_CAP = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
from lifestore.errors import LimitError
from lifestore.pattern import Pattern
try:
    pattern = Pattern.read(sys.argv[1])
    print(pattern.population, tuple(pattern.bbox))
    pattern.write(sys.argv[2])
except LimitError as error:
    print(error.message, error.hint)
"""


def macrocell(depth, children):
    nodes = (f"{level} {children.format(level - 3)}\n" for level in range(4, depth + 1))
    return "".join(["[M2]\n*$\n", *nodes]).encode()


def gzip_of_100_gigabytes():
    """The first gigabyte of one, which is as far as any reader under the cap could get."""
    return gzip.compress(b"x = 1, y = 1\n") + gzip.compress(b"b" * 10**7) * 100


CASES = {
    "long run": (lambda: b"x = 1, y = 1\n1000000000000000o!", f"{10**15} (0, 0, {10**15 - 1}, 0)"),
    "long gap": (lambda: b"o1000000000000000$1000000000000000bo!", f"2 (0, 0, {10**15}, {10**15})"),
    "many long runs": (lambda: b"1000000o$b1000000o$" * 100_000, "limit of 1,000,000 nodes"),
    "deep macrocell": (lambda: macrocell(100_000, "{0} 0 0 0"), "limit of 1000 levels"),
    "vast macrocell": (lambda: macrocell(100, "{0} {0} {0} 0"), "would pass the limit of 4"),
    "gzip": (gzip_of_100_gigabytes, "limit of 256 MiB"),
    "comments": (lambda: b"o!\n" + b"word " * 10**6, "limit of 4 MiB"),
    "scattered": (
        lambda: b"".join(b"%d 0\n" % (n * 10**290) for n in range(3000)),
        "limit of 1,000,000 nodes",
    ),
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on address space")
@pytest.mark.parametrize("case", CASES)
def test_under_a_cap_of_one_gigabyte(case, tmp_path):
    make, expected = CASES[case]
    (tmp_path / "in").write_bytes(make())
    command = [sys.executable, "-c", UNDER_A_CAP, tmp_path / "in", tmp_path / "out.rle"]
    assert expected in subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout


@pytest.mark.parametrize("format", ["rle", "cells", "life106"])
def test_listing_ten_to_the_twentieth_cells_points_to_macrocell(format):
    with pytest.raises(LimitError, match="limit is") as refusal:
        Pattern.rectangle((1, 1, 10**10, 10**10)).to_text(format)
    assert "macrocell" in refusal.value.hint


def test_rle_that_could_not_be_read_back_is_not_written():
    with pytest.raises(LimitError, match="spread over 1,000,000 nodes"):
        Pattern.rectangle((0, 0, 0, 10**8 - 1)).to_text()


def test_long_runs_mix_with_short_ones():
    pattern = Pattern.parse("#CXRLE Pos=-5,3\nbo200000o3bo$2b200000o$2b200000o2$o!")
    assert pattern == Pattern.rectangle((-3, 3, 199_996, 5)) | Pattern([(-4, 3), (200_000, 3), (-5, 7)])


def test_short_counts_add_up_past_64_bits():
    step = 10**15 - 1
    pattern = Pattern.parse("o" + f"{step}$" * 20_000 + f"{step}b" * 20_000 + "2o$o!")
    far = step * 20_000
    assert set(pattern) == {(0, 0), (far, far), (far + 1, far), (0, far + 1)}


@pytest.mark.parametrize(
    "text",
    [
        f"{10**300 + 1}bo!",
        f"{10**300 + 2}o!",
        f"{10**300}$" * 30 + "o!",
        "9" * 5000 + "bo!",
        f"#CXRLE Pos={10**300},0\nbo!",
        f"#CXRLE Pos=0,-{10**300 + 1}\no!",
        f"#CXRLE Gen={10**300 + 1}\no!",
        f"#Life 1.05\n#P {10**300} 0\n.*",
        f"#Life 1.06\n0 {10**300 + 1}",
        "#Life 1.06\n0 " + "9" * 5000,
        macrocell(998, "{0} 0 0 0").decode(),
    ],
    ids=range(11),
)
def test_numbers_past_the_limit(text):
    with pytest.raises(LimitError, match=r"10\^300"):
        Pattern.parse(text)


def test_macrocell_holds_what_repeats_over_a_vast_area():
    for pattern in (Pattern.rectangle((1, 1, 10**10, 10**10)), evolved(Pattern.read("gosper-gun"), 10**20)):
        assert Pattern.parse(pattern.to_text("mc")) == pattern
    lattice = Pattern.read(macrocell(60, "{0} {0} {0} {0}"))
    assert lattice.population == 4**57
    assert set(lattice.crop((3**30, 1, 3**30 + 7, 16))) == {(-(-(3**30) // 8) * 8, y) for y in (1, 9)}
