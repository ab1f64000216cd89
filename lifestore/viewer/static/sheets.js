// A sheet is the server's picture of a view and a margin. Its pixels line up with the tree's nodes.

import { getImage } from "./api.js";
import { floorDivide, max, min } from "./numbers.js";

const GRID = 64n; // Sheets start and end at multiples of this many pixels, so that the cache finds them again.
const MAX_PIXELS = 6e6;

/** The smallest of 1, 2, 4, 8, 16, 32, 48, 96, 144, 288… cells that fills a pixel, and where its grid starts. */
function rung(cellsPerPixel) {
  for (const scale of [1n, 2n, 4n, 8n]) if (scale >= cellsPerPixel) return [scale, 0n];
  for (let side = 16n; ; side *= 3n) {
    for (const scale of [side, 2n * side]) if (scale >= cellsPerPixel) return [scale, 8n - side / 2n];
  }
}

const contains = (outer, inner) =>
  outer[0] <= inner[0] && outer[1] <= inner[1] && outer[2] >= inner[2] && outer[3] >= inner[3];

/** A quick sheet has no more pixels than the view. A sharp one is as near to the display's own as it can be. */
function rungFor(camera, view, isSharp) {
  const finest = Math.sqrt((camera.width * camera.height) / MAX_PIXELS);
  return rung(2 ** -view.zoom * Math.max(finest, isSharp ? Math.min(0.67 / devicePixelRatio, 0.98) : 0.98));
}

export function serves(sheet, camera, view, isSharp) {
  const [finest, coarsest] = [true, isSharp].map((sharp) => rungFor(camera, view, sharp)[0]);
  return finest <= sheet.scale && sheet.scale <= coarsest && contains(sheet.covers, camera.sight(view));
}

/** Only the part of the view that meets the scene's box is asked for. */
export async function fetchSheet(scene, camera, view, isSharp, options = {}) {
  const [scale, origin] = rungFor(camera, view, isSharp);
  const snapped = (box, size, margin) =>
    box.map((bound, index) => {
      const [outward, past] = index < 2 ? [-margin, 0n] : [margin, 1n];
      return origin + (floorDivide(bound + outward - origin, size) + past) * size - past;
    });
  const covers = snapped(camera.sight(view), GRID * scale, (GRID * scale) / 2n);
  const live = scene.box && snapped(scene.box, scale, scale);
  const box = live && covers.map((bound, index) => (index < 2 ? max : min)(bound, live[index]));
  if (!box || box[0] > box[2] || box[1] > box[3]) return { scale, covers };
  const [x, y, width, height] = [
    box[0],
    box[1],
    (box[2] - box[0] + 1n) / scale,
    (box[3] - box[1] + 1n) / scale,
  ];
  const query = { x, y, scale, width, height, ...(scene.before && { before: scene.before.id }) };
  return { scale, covers, box, image: await getImage(`picture/${scene.state.id}`, query, options) };
}
