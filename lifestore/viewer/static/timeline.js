// The timeline: the population of each generation that is stored or was seen, and a cursor that can be dragged.

import { byId } from "./dom.js";
import { brief, clamp, log10, max } from "./numbers.js";

const [MARGIN, TOP, BASE] = [14, 8, 44];
const SNAP_PIXELS = 5;
const LABEL_PIXELS = 60;
const MAX_SEEN = 1500;
const SHORTEST_SPAN = 100n;

/** Between generations and pixels. Past the history's end it grows in powers of ten, to keep still. */
class Axis {
  constructor(player, width, isLog) {
    const known = [player.history.entries[0].generation, player.ref?.run?.target ?? 0]
      .map(BigInt)
      .reduce(max);
    const reach = player.generation - player.first;
    this.first = player.first;
    this.span = known - this.first;
    if (reach > this.span || !this.span)
      this.span = max(10n ** BigInt(String(reach - 1n).length), SHORTEST_SPAN);
    Object.assign(this, { width: width - 2 * MARGIN, isLog });
  }

  #measure(steps) {
    return this.isLog ? log10(steps + 1n) : Number(steps);
  }

  place(generation) {
    return MARGIN + (this.width * this.#measure(BigInt(generation) - this.first)) / this.#measure(this.span);
  }

  /** A round generation close to a pixel. */
  generationAt(x) {
    const measure = clamp((x - MARGIN) / this.width, 0, 1) * this.#measure(this.span);
    const steps = BigInt(Math.round(this.isLog ? 10 ** measure - 1 : measure));
    const unit = 10n ** BigInt(Math.max(0, String(this.isLog ? steps : this.span).length - 3));
    return clamp(((this.first + steps + unit / 2n) / unit) * unit, this.first, this.first + this.span);
  }

  ticks() {
    const [digits, most] = [String(this.span).length, BigInt(Math.max(2, Math.floor(this.width / 110)))];
    if (this.isLog) {
      const stride = Math.ceil(digits / Number(most));
      const powers = Array.from(
        { length: Math.floor((digits - 1) / stride) },
        (_, n) => 10n ** BigInt((n + 1) * stride),
      );
      return [0n, ...powers].map((steps) => this.first + steps);
    }
    const unit = 10n ** BigInt(Math.max(0, digits - 2));
    const stride = [1n, 2n, 5n, 10n, 20n, 50n].map((n) => n * unit).find((n) => this.span / n <= most);
    const start = ((this.first + stride - 1n) / stride) * stride;
    return Array.from(
      { length: Number((this.first + this.span - start) / stride) + 1 },
      (_, n) => start + BigInt(n) * stride,
    );
  }
}

export function attachTimeline(player) {
  const [canvas, toggle] = [byId("timeline"), byId("log-axis")];
  let [axis, hover, chosenLog, dragged] = [null, null, null, null];

  const seen = { head: null, populations: new Map() };

  function remember({ history, scene: { state } }) {
    if (seen.head !== history.entries[0].id)
      [seen.head, seen.populations] = [history.entries[0].id, new Map()];
    if (seen.populations.size > MAX_SEEN)
      seen.populations = new Map([...seen.populations].filter((_, n) => n % 2));
    seen.populations.set(state.generation, state.population);
  }

  /** Whether most of the history would be squeezed into the first pixels of an even axis. */
  function suitsLog() {
    const { entries } = player.history;
    const [middle, last] = [entries[entries.length >> 1], entries[0]].map(
      (entry) => BigInt(entry.generation) - player.first,
    );
    return last > 10n ** 6n && middle * 50n < last;
  }

  function paintPopulation(pen) {
    const stored = player.history.entries.toReversed();
    const entries = [
      ...stored,
      ...[...seen.populations].map(([generation, population]) => ({ generation, population })),
    ];
    const highest = entries.map((entry) => BigInt(entry.population)).reduce(max, 1n);
    const share = (count) =>
      axis.isLog ? log10(count + 1n) / log10(highest + 1n) : Number((count * 1000n) / highest) / 1000;
    const points = entries.map((entry) => [
      axis.place(entry.generation),
      BASE - (BASE - TOP) * share(BigInt(entry.population)),
    ]);
    const line = points.filter(([x]) => x <= MARGIN + axis.width + 1).sort(([a], [b]) => a - b);
    pen.beginPath();
    for (const point of line) pen.lineTo(...point);
    pen.strokeStyle = "#4f86e8";
    pen.lineWidth = 1.5;
    pen.stroke();
    pen.lineTo(line.at(-1)[0], BASE);
    pen.lineTo(line[0][0], BASE);
    pen.fillStyle = "#4f86e826";
    pen.fill();
    pen.fillStyle = "#8fb4f5";
    for (const [x, y] of stored.length * 9 < axis.width ? points.slice(0, stored.length) : []) {
      pen.beginPath();
      pen.arc(x, y, 2.2, 0, 2 * Math.PI);
      pen.fill();
    }
  }

  function label(pen, text, x, colour, backdrop) {
    const width = pen.measureText(text).width;
    const left = clamp(x - width / 2, 6, canvas.clientWidth - width - 6);
    pen.fillStyle = backdrop;
    pen.fillRect(left - 14, BASE + 5, width + 28, 17);
    pen.fillStyle = colour;
    pen.fillText(text, left, BASE + 17);
  }

  function paintCursor(pen, generation, colour) {
    const x = axis.place(generation);
    pen.fillStyle = colour;
    pen.fillRect(Math.round(x) - 1, 2, 2, BASE + 2);
    label(pen, brief(generation), x, colour, "#11161f");
  }

  function paint() {
    if (!player.scene) return;
    remember(player);
    const isLog = chosenLog ?? suitsLog();
    toggle.ariaPressed = String(isLog);
    if (!dragged) axis = new Axis(player, canvas.clientWidth, isLog);
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) =>
      Math.round(side * devicePixelRatio),
    );
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const pen = canvas.getContext("2d");
    pen.reset();
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";
    for (const tick of axis.ticks()) {
      const isHidden = [player.generation, hover].some(
        (at) => at !== null && Math.abs(axis.place(at) - axis.place(tick)) < LABEL_PIXELS,
      );
      if (!isHidden) label(pen, brief(tick, 7), axis.place(tick), "#8493ab", "transparent");
      pen.fillStyle = "#232d3e";
      pen.fillRect(Math.round(axis.place(tick)), TOP, 1, BASE - TOP + 4);
    }
    pen.fillRect(MARGIN, BASE, axis.width, 1);
    paintPopulation(pen);
    paintCursor(pen, player.generation, "#4fd1e0");
    if (hover !== null) paintCursor(pen, hover, "#dbe3f0");
  }

  function pick(x) {
    const gap = (entry) => Math.abs(axis.place(entry.generation) - x);
    const nearest = player.history.entries.reduce((a, b) => (gap(b) < gap(a) ? b : a));
    return gap(nearest) <= SNAP_PIXELS ? BigInt(nearest.generation) : axis.generationAt(x);
  }

  /** While dragging, each generation is left to arrive before the next is asked for. */
  function scrub(isFinal) {
    if (hover === null || dragged.asked === hover || (player.pending && !isFinal)) return;
    dragged.asked = hover;
    player.go(hover).then(() => dragged && scrub(false));
  }

  const on = (type, handle) =>
    canvas.addEventListener(type, (event) => {
      if (!axis) return;
      hover = type === "pointerleave" ? null : pick(event.offsetX);
      handle(event);
      paint();
    });
  on("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    dragged = {};
    scrub(true);
  });
  on("pointermove", () => dragged && scrub(false));
  on("pointerup", () => {
    if (dragged) scrub(true);
    dragged = null;
  });
  on("pointerleave", () => (dragged = null));
  toggle.addEventListener("click", () => {
    chosenLog = toggle.ariaPressed !== "true";
    paint();
  });
  player.addEventListener("change", () => player.pending || paint());
  player.addEventListener("refs", paint);
  new ResizeObserver(paint).observe(canvas);
}
