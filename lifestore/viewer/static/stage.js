// The canvas of cells. It moves at once with the sheets that it has, while a better one is fetched.

import { CELL, Camera } from "./camera.js";
import { clamp } from "./numbers.js";
import { fetchSheet, serves } from "./sheets.js";

const BACKGROUND = "#0b0e14";
const KEPT_SHEETS = 4;
const MAX_STRETCH = 200;
const REST_MS = 150; // So long after the last move, a quick sheet is replaced by a sharp one.
const LINES_FROM = 5; // Pixels to a cell.

/** Fires `draw` after each frame, and `problem` if a sheet cannot be had. */
export class Stage extends EventTarget {
  camera = new Camera();
  /** Whether the camera keeps the whole scene in view, until the user moves it. */
  fitting = true;
  #scene = null;
  #sheets = [];
  #fetching = false;
  #failed = false;
  #lastFrame = null;
  #restless = null;

  constructor(canvas) {
    super();
    this.canvas = canvas;
    this.#measure();
    new ResizeObserver(() => this.#measure()).observe(canvas);
  }

  #measure() {
    const { camera, canvas } = this;
    [camera.width, camera.height] = [Math.max(canvas.clientWidth, 1), Math.max(canvas.clientHeight, 1)];
    if (this.fitting && this.#scene?.whole) camera.jump(camera.fitting(this.#scene.whole));
    this.#paint();
    this.redraw();
  }

  /** Moves the camera for the user. */
  steer(move) {
    this.fitting = false;
    move(this.camera);
    this.#stir(REST_MS);
  }

  #stir(milliseconds) {
    clearTimeout(this.#restless);
    this.#restless = setTimeout(() => {
      this.#restless = null;
      this.redraw();
    }, milliseconds);
    this.redraw();
  }

  fit() {
    this.fitting = true;
    if (this.#scene?.whole) this.camera.glide(this.camera.fitting(this.#scene.whole));
    this.redraw();
  }

  /** While playing, the camera stays put for as long as it can, so that motion shows as motion. */
  #viewFor({ whole: box }, playing) {
    const { camera } = this;
    if (!this.fitting || !box) return camera.destination;
    const [fitted, sight] = [camera.fitting(box), camera.sight(camera.destination)];
    const inSight = sight[0] < box[0] && sight[1] < box[1] && sight[2] > box[2] && sight[3] > box[3];
    if (!playing) return fitted;
    if (inSight && fitted.zoom - camera.destination.zoom < 2) return camera.destination;
    return { ...fitted, zoom: fitted.zoom - 0.4 };
  }

  /** Changes the scene once its first sheet is here, so that nothing flickers. */
  async show(scene, { signal, playing, smoothly }) {
    const view = this.#viewFor(scene, playing);
    const options = { signal, cache: playing ? "no-store" : "default" };
    const sheet = await fetchSheet(scene, this.camera, view, smoothly && !playing, options);
    signal.throwIfAborted();
    for (const old of this.#sheets) old.image?.close();
    [this.#scene, this.#sheets, this.#failed] = [scene, [sheet], false];
    if (this.fitting && view !== this.camera.destination) this.camera[smoothly ? "glide" : "jump"](view);
    this.#stir(playing ? 5 * REST_MS : 0);
  }

  redraw() {
    if (this.#lastFrame !== null) return;
    this.#lastFrame = performance.now();
    this.canvas.ariaBusy = "true";
    requestAnimationFrame(() => {
      this.camera.advance(clamp(performance.now() - this.#lastFrame, 8, 100));
      this.#lastFrame = null;
      this.#paint();
      this.#refine();
      if (this.camera.isMoving) this.redraw();
      this.canvas.ariaBusy = String(this.#fetching || this.camera.isMoving || this.#restless !== null);
      this.dispatchEvent(new Event("draw"));
    });
  }

  async #refine() {
    const [scene, { camera }] = [this.#scene, this];
    const view = Math.abs(camera.destination.zoom - camera.view.zoom) < 1 ? camera.destination : camera.view;
    const isSharp = this.#restless === null && !camera.isMoving;
    if (!scene || this.#fetching || this.#failed || serves(this.#sheets.at(-1), camera, view, isSharp))
      return;
    this.#fetching = true;
    try {
      const sheet = await fetchSheet(scene, camera, view, isSharp);
      if (scene === this.#scene) this.#sheets.push(sheet);
      if (this.#sheets.length > KEPT_SHEETS) this.#sheets.shift().image?.close();
    } catch (error) {
      this.#failed = scene === this.#scene;
      if (this.#failed) this.dispatchEvent(new CustomEvent("problem", { detail: error }));
    }
    this.#fetching = false;
    this.redraw();
  }

  /** A box of cells as left, top, width and height in the canvas's own pixels. */
  #place([xmin, ymin, xmax, ymax]) {
    // The nudge keeps a cell's edge off the middle of a pixel, where cells and grid might round apart.
    const corner = (x, y) =>
      this.camera.toScreen({ x: x * CELL, y: y * CELL }).map((offset) => offset * devicePixelRatio + 0.1);
    const [[left, top], [right, bottom]] = [corner(xmin, ymin), corner(xmax + 1n, ymax + 1n)];
    return [left, top, right - left, bottom - top];
  }

  #paint() {
    const { canvas, camera } = this;
    const [width, height] = [camera.width, camera.height].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const pen = canvas.getContext("2d", { alpha: false });
    pen.fillStyle = this.#scene?.backdrop.background ?? BACKGROUND;
    pen.fillRect(0, 0, width, height);
    const sight = camera.sight();
    const hiding = this.#sheets.findLastIndex((sheet) => serves(sheet, camera, camera.view, false));
    for (const { scale, covers, box, image } of this.#sheets.slice(Math.max(hiding, 0))) {
      const stretch = Number(scale) * 2 ** camera.view.zoom;
      const misses =
        covers[0] > sight[2] || covers[1] > sight[3] || covers[2] < sight[0] || covers[3] < sight[1];
      if (misses || stretch > MAX_STRETCH) continue;
      pen.fillRect(...this.#place(covers));
      pen.imageSmoothingEnabled = scale > 1n || stretch * devicePixelRatio < 1.99;
      if (image) pen.drawImage(image, ...this.#place(box));
    }
    if (2 ** camera.view.zoom >= LINES_FROM) this.#paintLines(pen, sight);
    if (this.#scene?.grid) this.#paintEdge(pen, sight);
  }

  /** The edge of a bounded grid is the ring of pixels just outside it. */
  #paintEdge(pen, sight) {
    const { grid, backdrop } = this.#scene;
    const { width, height } = this.canvas;
    const thickness = Math.ceil(devicePixelRatio);
    // Bounds far out of sight are brought near, where a double can hold their place.
    const reach = sight[2] - sight[0] + sight[3] - sight[1] + 2n;
    const near = sight.map((bound, index) => {
      const [axis, end] = [index % 2, index >> 1];
      const [low, high] = [sight[axis] - reach, sight[axis + 2] + reach];
      return clamp(grid[axis]?.[end] ?? (end ? high : low), low, high);
    });
    const [x, y, across, down] = this.#place(near);
    const [left, top, right, bottom] = [x, y, x + across, y + down].map(Math.round);
    const around = (margin) => {
      const path = new Path2D();
      path.rect(left - margin, top - margin, right - left + 2 * margin, bottom - top + 2 * margin);
      return path;
    };
    const [outside, edge] = [new Path2D(), around(thickness)];
    outside.rect(0, 0, width, height);
    pen.globalCompositeOperation = "lighten"; // A diff may have cells outside the grid.
    for (const [name, path] of Object.entries({ outside, edge })) {
      path.addPath(around(0));
      pen.fillStyle = backdrop[name];
      pen.fill(path, "evenodd");
    }
    pen.globalCompositeOperation = "source-over";
  }

  #paintLines(pen, sight) {
    const [left, top, width, height] = this.#place(sight);
    const [columns, rows] = [Number(sight[2] - sight[0]) + 1, Number(sight[3] - sight[1]) + 1];
    const cell = width / columns;
    pen.fillStyle = `rgb(22 28 40 / ${Math.min(1, (cell / devicePixelRatio - LINES_FROM + 1) / 6)})`;
    for (let column = 0; column < columns; column++)
      pen.fillRect(Math.round(left + column * cell), top, 1, height);
    for (let row = 0; row < rows; row++) pen.fillRect(left, Math.round(top + row * cell), width, 1);
  }
}
