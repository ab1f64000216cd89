// A scene is what the stage shows: a state, or its diff from another, and the grid that it is on.

import { LIMIT, max, min } from "./numbers.js";

// A grid's side is kept in view if it is small, or not many times the pattern's, as in a picture.
const SMALL_GRID = 256n;
const GRID_TO_PATTERN = 4n;

function enclosing(first, second) {
  const [a, b] = [first ?? second, second ?? first];
  return a && a.map((bound, index) => (index < 2 ? min : max)(BigInt(bound), BigInt(b[index])));
}

function withGrid(box, sides) {
  const cells = box ?? [0n, 0n, 0n, 0n];
  const near = box ? GRID_TO_PATTERN * (max(box[2] - box[0], box[3] - box[1]) + 1n) : LIMIT;
  const [across, down] = sides.map((side, axis) =>
    side && side[1] - side[0] < max(SMALL_GRID, near) ? side : [cells[axis], cells[axis]],
  );
  return enclosing(cells, [across[0], down[0], across[1], down[1]]);
}

/** `box` holds the cells, and `whole` is what a view has to fit. An infinite side of `grid` is undefined. */
export function sceneOf(state, before, diff) {
  const box = enclosing(state.bbox, diff?.bbox ?? null);
  const grid = state.grid?.map((side) => side?.map(BigInt)) ?? null;
  const backdrop = state.backdrops[diff ? "diff" : "plain"];
  return { state, before, diff, box, grid, backdrop, whole: grid ? withGrid(box, grid) : box };
}
