"""Moving and measuring a tree, and taking it to a quadtree and back."""

from hypothesis import given, settings
from hypothesis import strategies as st
from support import soup

from lifestore import Pattern
from lifestore.tree.cells import from_cells
from lifestore.tree.convert import from_quadtree, shift, to_quadtree
from lifestore.tree.forests.forest import Forest
from lifestore.tree.forests.roots import Root
from lifestore.tree.geometry import bounding_box

offsets = st.one_of(st.integers(-300, 300), st.integers(-(10**25), 10**25))


@given(cells=st.sets(st.tuples(offsets, offsets), min_size=1, max_size=12))
def test_the_bounding_box_is_that_of_the_cells(cells):
    xs, ys = zip(*cells, strict=True)
    root, box = from_cells(cells), (min(xs), min(ys), max(xs), max(ys))
    assert bounding_box(root) == box
    state = Root.load(Forest(3), root)
    assert state.measure() == state.copied_to(Forest(2)).measure() == (len(cells), box)


@settings(max_examples=40)
@given(seed=st.integers(0, 10**6), x=offsets, y=offsets, dx=offsets, dy=offsets)
def test_conversions_keep_every_cell_in_its_place(seed, x, y, dx, dy):
    cells = soup(seed, 1 + seed % 70, x=x, y=y) | soup(seed, 3, x=y, y=dx)
    root = from_cells(cells)
    assert from_quadtree(to_quadtree(root)) == root
    assert shift(root, dx, dy) == from_cells((x + dx, y + dy) for x, y in cells)


def test_fingerprints_tell_apart_long_lines_that_differ_in_one_cell():
    line = Pattern.rectangle((0, 0, 10**30, 0))
    for gap in (1, 2**64, 2**62 - 1, 10**29):
        broken = (line - Pattern([(gap, 0)]))._root
        assert from_quadtree(to_quadtree(broken)) == broken
