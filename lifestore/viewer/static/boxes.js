// A box is [xmin, ymin, xmax, ymax] in cells, as BigInt, bounds included. A cell is [x, y].

import { max, min } from "./numbers.js";

export const sizeOf = ([xmin, ymin, xmax, ymax]) => [xmax - xmin + 1n, ymax - ymin + 1n];
export const boxAt = ([x, y], [width, height]) => [x, y, x + width - 1n, y + height - 1n];
export const between = ([x0, y0], [x1, y1]) => [min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)];
export const shifted = (box, dx, dy) => box.map((bound, index) => bound + (index % 2 ? dy : dx));

export const contains = (outer, inner) =>
  outer[0] <= inner[0] && outer[1] <= inner[1] && outer[2] >= inner[2] && outer[3] >= inner[3];
export const holds = (box, cell) => contains(box, [...cell, ...cell]);
export const meets = (a, b) => a[0] <= b[2] && a[1] <= b[3] && a[2] >= b[0] && a[3] >= b[1];

/** A quarter turn about its middle. Two of them bring it back. */
export function turned(box) {
  const [width, height] = sizeOf(box);
  const offset = (width - height) / 2n;
  return boxAt([box[0] + offset, box[1] - offset], [height, width]);
}
