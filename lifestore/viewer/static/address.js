// The address's fragment holds the view: #rev=…&diff=…&step=…&x=…&y=…&zoom=… (see docs/viewer.md).

import { CELL, middleOf } from "./camera.js";
import { abs, parse } from "./numbers.js";

const WRITE_EVERY_MS = 350; // Browsers refuse a page that rewrites its address much more often.

/** A whole number is the middle of that cell. */
function readPosition(text) {
  const decimal = /^(-?\d{1,301})\.(\d{1,3})$/.exec(text);
  if (!decimal) return middleOf(parse(text ?? "") ?? 0n);
  return middleOf(0n) + (BigInt(decimal[1] + decimal[2].padEnd(3, "0")) * CELL) / 1000n;
}

function writePosition(position, zoom) {
  const offset = position - middleOf(0n);
  const thousandths = (abs(offset) * 1000n + CELL / 2n) / CELL;
  const fraction = zoom < -2 ? "" : `.${String(thousandths % 1000n).padStart(3, "0")}`.replace(/\.?0*$/, "");
  return `${offset < 0n && thousandths ? "-" : ""}${thousandths / 1000n}${fraction}`;
}

export function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const [step, pixels] = [parse(fields.get("step") ?? ""), Number(fields.get("zoom"))];
  const view = {
    x: readPosition(fields.get("x")),
    y: readPosition(fields.get("y")),
    zoom: Math.log2(pixels > 0 ? pixels : 16),
  };
  return {
    rev: fields.get("rev") || null,
    diff: fields.get("diff") || null,
    step: step > 0n ? step : 1n,
    view: ["x", "y", "zoom"].some((name) => fields.has(name)) ? view : null,
  };
}

function fragment(player, stage) {
  const { x, y, zoom } = stage.camera.destination;
  const view = {
    x: writePosition(x, zoom),
    y: writePosition(y, zoom),
    zoom: Number((2 ** zoom).toPrecision(5)),
  };
  const fields = {
    rev: player.rev,
    diff: player.diff,
    step: player.step > 1n ? player.step : null,
    ...(stage.fitting ? {} : view),
  };
  const given = Object.entries(fields).filter(([, value]) => value !== null);
  return `#${given.map(([name, value]) => `${name}=${encodeURIComponent(value).replace(/%40|%2F/g, decodeURIComponent)}`).join("&")}`;
}

/** Keeps the address up to date. Going to another ref is a step that Back takes back. */
export function writeAddress(player, stage) {
  let timer = null;
  const write = () => {
    timer = null;
    if (!player.rev || (player.pending && !player.playing)) return;
    const [next, line] = [fragment(player, stage), readAddress().rev?.split("@")[0]];
    if (next !== location.hash)
      history[line && line !== player.line ? "pushState" : "replaceState"](null, "", next);
  };
  const soon = () => (timer ??= setTimeout(write, WRITE_EVERY_MS));
  player.addEventListener("change", soon);
  stage.addEventListener("draw", soon);
}
