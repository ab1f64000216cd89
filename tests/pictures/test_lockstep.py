"""Two histories at the same generations, overlaid and side by side."""

import os

import pytest
from PIL import Image, ImageSequence
from support import soup
from support.stores import toggle

from lifestore import InputError, LimitError, NotFoundError, Pattern, Rule
from lifestore.pictures import animate, render

BORN, DIED, UNCHANGED, CHANGED = (125, 255, 176), (255, 85, 119), (132, 146, 176), (64, 164, 255)
BACKGROUND, DIVIDER = (11, 14, 20), (118, 129, 152)


def frames(picture):
    return [frame.convert("RGB") for frame in ImageSequence.Iterator(picture.to_pillow())]


def lit(image, picture):
    """The colour of each cell that has one, at a zoom of 1."""
    pixels, box = image.load(), picture.region
    every = {(box.xmin + x, box.ymin + y): pixels[x, y] for x in range(box.width) for y in range(box.height)}
    return {cell: colour for cell, colour in every.items() if colour != BACKGROUND}


def panes(image, width):
    assert image.crop((width, 0, image.width - width, image.height)).getcolors()[0][1:] == (DIVIDER,)
    return [image.crop((left, 0, left + width, image.height)).tobytes() for left in (0, image.width - width)]


def alone(store, revision, **framing):
    return render(store.pattern(revision), **framing).to_pillow().convert("RGB").tobytes()


def fork(store, rule="B3/S23", x=0):
    store.import_pattern(Pattern(soup(7, 16, x=x), rule), "old")
    store.evolve("old", to=20)
    store.edit("old@5", toggle(x + 8, 8), new_ref="new")


@pytest.mark.parametrize(("rule", "x"), [("B3/S23", 0), ("B3/S23", 10**25), ("23/3/3", 0)])
def test_each_overlaid_frame_is_the_diff_at_its_generation(store, rule, x):
    fork(store, rule, x)
    picture = animate(store, "new", other="old", start=1, to=31, every=2, zoom=1)
    seen = set()
    for number, frame in zip(range(1, 32, 2), frames(picture), strict=True):
        diff = store.diff(f"old@{number}", f"new@{number}")
        layers = (diff.after, UNCHANGED), (diff.born_cells, BORN), (diff.died_cells, DIED)
        layers += ((diff.changed_cells, CHANGED),)
        assert lit(frame, picture) == {cell: colour for cells, colour in layers for cell in cells}
        seen |= {colour for cells, colour in layers if cells}
    assert seen == {UNCHANGED, BORN, DIED} | (set() if rule == "B3/S23" else {CHANGED})


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("B3/S23", "B3/S23"),
        ("B3/S23:T30,30", "B36/S23:P40,20"),
        ("LifeHistory", "B3/S23"),
        ("23/3/256:T30,30", "345/2/4"),
        ("23/3/256", "23/3/200"),
    ],
)
@pytest.mark.parametrize("zoom", [1, 6])
def test_each_pane_is_its_history_s_own_picture(store, left, right, zoom):
    store.import_pattern(Pattern(soup(7, 12, x=-6, y=-6), left), "left")
    store.import_pattern(Pattern(soup(8, 12, x=-3, y=-6), right), "right")
    picture = animate(store, "right", other="left", side_by_side=True, to=12, every=3, zoom=zoom)
    framing = {"region": picture.region, "zoom": zoom}
    assert picture.width == 2 * picture.region.width * picture.zoom + 2
    for number, frame in zip(range(0, 13, 3), frames(picture), strict=True):
        names = f"left@{number}", f"right@{number}"
        assert panes(frame, picture.width // 2 - 1) == [alone(store, name, **framing) for name in names]
        for pattern in filter(None, map(store.pattern, names)):
            assert pattern.crop(picture.region) == pattern
    for grid in filter(None, (Rule.parse(left).grid, Rule.parse(right).grid)):
        assert picture.region.width > grid.width and picture.region.height > grid.height


def test_a_png_keeps_more_colours_than_a_gif_can_and_a_gif_comes_close(store):
    cells = {(n % 16, n // 16): n for n in range(1, 256)}
    store.import_pattern(Pattern(cells, "23/3/256"), "left")
    store.import_pattern(
        Pattern({cell: n for cell, n in cells.items() if n < 200}, "R2,C200,M0,S3..5,B4..4,NM"), "right"
    )
    still = render(store.diff("left", "right"), side_by_side=True, zoom=1)
    (exact,) = frames(still)
    framing = {"region": still.region, "zoom": 1}
    assert len(exact.getcolors(1000)) > 256
    assert panes(exact, still.region.width) == [alone(store, name, **framing) for name in ("left", "right")]
    (near,) = frames(animate(store, "right", other="left", side_by_side=True, to=0, zoom=1))
    assert max(abs(a - b) for a, b in zip(exact.tobytes(), near.tobytes(), strict=True)) <= 4


@pytest.mark.parametrize("width", [200, 201])
def test_a_size_is_that_of_both_panes_together(store, width):
    fork(store)
    picture = render(store.diff("old", "new"), side_by_side=True, size=(width, 80), region=(0, 0, 15, 15))
    (image,) = frames(picture)
    assert image.size == (picture.width, picture.height) == (width, 80)
    assert panes(image, 99) == [
        alone(store, name, size=(99, 80), region=(0, 0, 15, 15)) for name in ("old", "new")
    ]


def test_the_range_is_one_that_both_histories_have(store):
    store.import_pattern("acorn")
    store.import_pattern(store.pattern("glider@10"), "late")
    for revision, other in (("acorn", "late"), ("late", "acorn")):
        explicit = animate(store, revision, other=other, start=10, to=14)
        assert animate(store, revision, other=other, to=14) == explicit
        for early in ({"start": 9}, {"to": 9}):
            with pytest.raises(NotFoundError, match="9 is before the history of 'late'"):
                animate(store, revision, other=other, **early)


def test_what_cannot_be_side_by_side(store):
    fork(store)
    with pytest.raises(InputError, match="one history"):
        animate(store, "new", side_by_side=True)
    with pytest.raises(InputError, match="one pattern"):
        render(store.pattern("new"), side_by_side=True)
    with pytest.raises(InputError, match="too narrow"):
        render(store.diff("old", "new"), side_by_side=True, size=(3, 100))
    with pytest.raises(LimitError, match="too large"):
        render(store.diff("old", "new"), side_by_side=True, region=(0, 0, 9000, 9), zoom=1)


@pytest.mark.parametrize("side_by_side", [False, True])
def test_the_command_draws_a_gif_or_the_one_frame(store, cli, tmp_path, side_by_side):
    fork(store)
    layout = ["--side-by-side"] * side_by_side
    said = cli("render", "new", "--with", "old", "--to", 9, "-o", "a.gif", *layout).stdout
    assert ("old on the left and new on the right" in said) == side_by_side
    expected = animate(store, "new", other="old", start=5, to=9, side_by_side=side_by_side)
    assert (tmp_path / "a.gif").read_bytes() == expected.data
    for arguments, pair in (("new@30 --with old", ("old@30", "new@30")), ("new --diff old", ("old", "new"))):
        cli("render", *arguments.split(), "-o", "a.png", *layout)
        with Image.open(tmp_path / "a.png") as image:
            expected = render(store.diff(*pair), side_by_side=side_by_side)
            assert image.convert("RGB") == frames(expected)[0]


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("seeds --diff late -o a.gif", 2, "--with"),
        ("seeds --diff late --with late -o a.png", 2, "not both"),
        ("seeds --side-by-side -o a.png", 2, "give --with"),
        (
            "seeds --with late -o a.png",
            1,
            "--with late: generation 0 is before this history, which starts at 10",
        ),
        ("seeds --with late --from 3 -o a.gif", 1, "from generation 10 on"),
        ("seeds@1e9 --with nothing -o a.png", 1, "no ref or generation 'nothing'"),
        ("seeds@1e9 --with nothing -o a.gif", 1, "no ref or generation 'nothing'"),
        ("seeds@1e9 --with late --side-by-side --region 0,0,9000,9 --zoom 1 -o a.png", 1, "too large"),
    ],
)
def test_the_command_refuses_before_it_computes(store, cli, tmp_path, arguments, status, cause):
    store.import_pattern(Pattern(soup(1, 20), "B2/S"), "seeds")
    store.import_pattern(store.pattern("glider@10"), "late")
    assert cause in cli("render", *arguments.split(), status=status, timeout=20).stderr
    assert os.listdir(tmp_path) == [".lifestore"]
