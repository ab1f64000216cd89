import hashlib

import pytest

import lifestore
from lifestore import Pattern
from lifestore.formats.soups import SYMMETRIES, soup_source

# Of `fingerprint`, for the mirror images of what lifelib 2.5.6's `hashsoup` makes of SEEDS.
FINGERPRINTS = {
    "C1": "55c09ccf5989",
    "C2_1": "4802bc50fe40",
    "C2_2": "d471b46a1868",
    "C2_4": "d55ca2ad833a",
    "C4_1": "be9b19511c51",
    "C4_4": "e60aae8d3617",
    "D2_+1": "e5a703b3c95a",
    "D2_+2": "64ba61852bec",
    "D2_x": "02ed63445588",
    "D2_xo": "3b7d5c4caed3",
    "D4_+1": "ddb94f5b866b",
    "D4_+2": "da62a2054aed",
    "D4_+4": "304646ab95da",
    "D4_x1": "1a0861f0a85d",
    "D4_x4": "868cc4f61d2e",
    "D8_1": "ef63cb7bc482",
    "D8_4": "0938c2ae4d8d",
    "D2_+1_gO1s0": "73098601641a",
    "D2_+1_gO1s1": "e72a74b41a14",
    "D2_+1_gO1s2": "888e16af3d68",
    "8x32": "a144ce021e24",
    "4x64": "b9fbc8ae2757",
    "2x128": "6c60201724d2",
    "1x256": "40fcc87e9d35",
    "iC1": "49eb7dbbdf68",
    "iiD8_1": "19735dbae39f",
    "i8x32": "dc9135aab9c4",
    "iiiC2_2": "94035713f004",
}
SEEDS = ["k_lifestore0", "k_lifestore1", "k_lifestore19", "l_abc5"]


def fingerprint(soups: list[list[tuple[int, int]]]) -> str:
    moved = []
    for cells in soups:
        left, top = min(x for x, _ in cells), min(y for _, y in cells)
        moved.append(sorted((x - left, y - top) for x, y in cells))
    return hashlib.sha256(repr(moved).encode()).hexdigest()[:12]


def test_a_soup_is_the_bits_of_its_seeds_hash():
    digest = hashlib.sha256("grüße 7".encode()).digest()
    cells = {(x, y) for x in range(16) for y in range(16) if digest[2 * y + x // 8] << x % 8 & 0x80}
    assert Pattern.read("soup:grüße 7") == Pattern(cells)


@pytest.mark.parametrize("symmetry", [*SYMMETRIES, "iC1", "iiD8_1", "i8x32", "iiiC2_2"])
def test_soups_are_those_of_apgsearch(symmetry):
    soups = [list(Pattern.read(f"soup:{seed}/{symmetry}")) for seed in SEEDS]
    assert fingerprint(soups) == FINGERPRINTS[symmetry]


def test_copies_lie_above_and_to_the_left():
    square = set(Pattern.read("soup:a"))
    assert set(Pattern.read("soup:a/c2_4")) == square | {(-1 - x, -1 - y) for x, y in square}
    assert set(Pattern.read("soup:a/D2_+1")) == square | {(x, -y) for x, y in square}


def test_a_rule_may_follow_and_may_be_replaced():
    name = soup_source("a7", "C1", "B36/S23")
    assert (name, soup_source("a7", "C1", "B3/S23")) == ("soup:a7/C1/B36/S23", "soup:a7")
    assert Pattern.read(name) == Pattern.read("soup:a7", "b36s23") == Pattern.read("soup:a7//b36s23")
    assert Pattern.read(name, "Life") == Pattern.read("soup:a7")
    assert Pattern.read("soup:a7", "B2/S/C3").population == Pattern.read("soup:a7").population


def test_a_soup_is_a_revision_and_names_its_ref(store):
    assert store.import_pattern("soup:a7/D8_1/B36/S23") == store.show("soup-a7-D8_1-B36-S23")
    assert store.pattern("soup:a7@30") == Pattern.read("soup:a7").evolve(30)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("soup:", "no seed"),
        ("soup:a/D9", "no symmetry 'D9'"),
        ("soup:a\x1b", "cannot be a seed"),
        ("soup:a/C1/B9", "B9"),
    ],
)
def test_bad_soups(name, cause):
    with pytest.raises(lifestore.InputError, match=cause):
        Pattern.read(name)
