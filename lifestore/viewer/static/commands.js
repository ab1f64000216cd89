// What the buttons, fields and keys do.

import { Problem, getJson } from "./api.js";
import { cellOf, middleOf } from "./camera.js";
import { byId } from "./dom.js";
import { LIMIT, max, min, parse } from "./numbers.js";
import { report } from "./readouts.js";

const PAN_PIXELS = 120;
const DIVE_ZOOM = 3;
const NUMBER_HINT = "write it like 5206, 1,000,000, 1e9 or 2^40, up to 10^300";

function count(text, what, least) {
  const number = parse(text);
  if (number === null || number < least)
    throw new Problem(`“${text.slice(0, 60)}” is not ${what}`, NUMBER_HINT);
  return number;
}

function point(text) {
  const parts = text
    .replace(/[()]/g, "")
    .trim()
    .split(/\s/.test(text.trim()) ? /,?\s+/ : ",")
    .map(parse);
  if (parts.length !== 2 || parts.includes(null)) {
    throw new Problem(`“${text.slice(0, 60)}” is not a cell`, "write x and y, like -40, 10^25");
  }
  return { x: middleOf(parts[0]), y: middleOf(parts[1]) };
}

export function attachCommands(player, stage) {
  const steer = (move) => stage.steer(move);
  const pan = (right, down) =>
    steer((camera) => camera.glide(camera.panned(right * PAN_PIXELS, down * PAN_PIXELS, camera.destination)));

  async function dive(left = stage.camera.width / 2, top = stage.camera.height / 2) {
    const { x, y } = stage.camera.toWorld(left, top);
    const { cell } = await getJson(`nearby/${player.scene.state.id}`, { x: cellOf(x), y: cellOf(y) });
    if (!cell) return;
    const [cellX, cellY] = cell.map((coordinate) => middleOf(BigInt(coordinate)));
    steer((camera) => camera.glide({ x: cellX, y: cellY, zoom: Math.max(DIVE_ZOOM, camera.view.zoom) }));
  }

  function walkHistory(isOlder) {
    const { entries } = player.history;
    const here = entries.findIndex((entry) => entry.id === player.scene.state.id);
    const below = entries.findIndex((entry) => BigInt(entry.generation) <= player.generation);
    const next = entries[here >= 0 ? here + (isOlder ? 1 : -1) : below - (isOlder ? 0 : 1)];
    if (next) player.open(player.line + next.suffix);
  }

  const buttons = {
    first: () => player.open(player.line + player.history.entries.at(-1).suffix),
    back: () => player.stepBy(-1n),
    play: () => player.togglePlay(),
    forward: () => player.stepBy(1n),
    last: () => player.open(player.line),
    "toggle-diff": () => player.compare(player.diff === null ? `-${player.step}` : null),
    "zoom-in": () => steer((camera) => camera.zoomBy(1)),
    "zoom-out": () => steer((camera) => camera.zoomBy(-1)),
    fit: () => stage.fit(),
    dive: () => dive(),
  };

  const fields = {
    generation: (text) => player.go(count(text, "a generation", 0n)),
    step: (text) => player.setStep(count(text, "a step", 1n)),
    diff: (text) => player.compare(text.trim() || null),
    centre: (text) => steer((camera) => camera.glide({ ...point(text), zoom: camera.view.zoom })),
  };

  const click = (id) => () => byId(id).click();
  const edit = (id) => () => byId(id).focus();
  const keys = {
    " ": click("play"),
    ",": click("back"),
    ".": click("forward"),
    home: click("first"),
    end: click("last"),
    "[": () => player.setStep(max(player.step / 2n, 1n)),
    "]": () => player.setStep(min(player.step * 2n, LIMIT)),
    j: () => player.scene && walkHistory(true),
    k: () => player.scene && walkHistory(false),
    "+": click("zoom-in"),
    "=": click("zoom-in"),
    "-": click("zoom-out"),
    f: click("fit"),
    z: click("dive"),
    arrowleft: () => pan(-1, 0),
    arrowright: () => pan(1, 0),
    arrowup: () => pan(0, -1),
    arrowdown: () => pan(0, 1),
    d: click("toggle-diff"),
    l: click("log-axis"),
    s: click("toggle-sidebar"),
    "?": click("show-help"),
    c: edit("diff"),
    g: edit("generation"),
    x: edit("centre"),
    escape() {
      report(null);
      player.cancel();
    },
  };

  /** Most commands need something to be shown already. */
  async function run(command, ...values) {
    if (!player.scene) return;
    report(null);
    try {
      await command(...values);
    } catch (error) {
      report(error);
    }
  }

  for (const [id, command] of Object.entries(buttons)) byId(id).addEventListener("click", () => run(command));
  for (const [id, command] of Object.entries(fields)) {
    const field = byId(id);
    field.addEventListener("focus", () => field.select());
    field.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      run(command, field.value);
      field.blur();
    });
  }
  byId("step").addEventListener("change", (event) => run(fields.step, event.target.value));
  byId("speed").addEventListener("change", ({ target }) => {
    player.speed = Number(target.value);
    target.blur();
  });
  byId("cancel").addEventListener("click", () => player.cancel());
  byId("toggle-sidebar").addEventListener("click", () => (byId("sidebar").hidden = !byId("sidebar").hidden));
  byId("show-help").addEventListener("click", () => byId("help").showModal());
  byId("help").addEventListener("click", () => byId("help").close());
  stage.canvas.addEventListener("dblclick", ({ offsetX, offsetY }) => {
    if (stage.camera.view.zoom < 1) run(dive, offsetX, offsetY);
    else steer((camera) => camera.zoomBy(1, offsetX, offsetY));
  });

  // A button that was clicked would show its focus ring at the next shortcut.
  document.addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
  document.addEventListener("keydown", (event) => {
    const isShortcut =
      event.metaKey || (event.ctrlKey && !event.altKey) || (event.altKey && event.key.length > 1);
    if (isShortcut || byId("help").open) return;
    if (event.target.matches("input, select")) {
      if (event.key === "Escape") event.target.blur();
    } else if (Object.hasOwn(keys, event.key.toLowerCase())) {
      event.preventDefault();
      keys[event.key.toLowerCase()]();
    }
  });
}
