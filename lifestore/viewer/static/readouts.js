// Everything on the page that only reports: facts, legend, ruler and notices.

import { cellOf } from "./camera.js";
import { byId, setField, setText } from "./dom.js";
import { brief, counted, exact, grouped } from "./numbers.js";

const PATIENCE_MS = 400;
const RULER_PIXELS = 140;

export function report(problem) {
  byId("problem").hidden = !problem;
  setText("cause", problem?.message ?? "");
  setText("hint", problem?.hint ?? "");
}

function showState({ scene: { state }, history, line, rev, ref }) {
  const [xmin, ymin, xmax, ymax] = state.bbox?.map(BigInt) ?? [0n, 0n, -1n, -1n];
  const kind = state.id === ref?.run?.checkpoint ? "checkpoint" : state.computed ? "on demand" : state.kind;
  const name = rev.replace(/\d{13,}$/, (digits) => brief(digits));
  document.title = `${line} · lifestore`;
  setText("kind", `${kind} · ${state.id.slice(0, 8)}`, state.id);
  setText("revision", name, rev);
  setText("population", brief(state.population, 18), grouped(state.population));
  setText("size", `${brief(xmax - xmin + 1n, 9)} × ${brief(ymax - ymin + 1n, 9)}`, state.bbox?.join(", "));
  const [rule, grid] = state.rule.split(":");
  setText("rule-label", state.states > 2 ? `rule · ${state.states} states` : "rule");
  setText("rule-name", rule, state.rule);
  setText("rule-grid", grid ? `:${grid}` : "", state.rule);
  setText("message", state.message || history.entries.at(-1).headline);
  setField("generation", exact(state.generation));
  byId("generation").style.width = `${Math.min(Math.max(exact(state.generation).length + 4, 16), 44)}ch`;
}

function showDiff({ scene, diff }) {
  byId("legend").hidden = !scene?.diff;
  byId("toggle-diff").ariaPressed = String(diff !== null);
  setField("diff", diff ?? "");
  if (!scene?.diff) return;
  for (const count of ["born", "died", "changed"])
    setText(count, brief(scene.diff[count]), grouped(scene.diff[count]));
  const hasStates = scene.state.states > 2 || scene.before.states > 2;
  byId("changes").hidden = !hasStates;
  setText("both", hasStates ? "mixed" : "both");
  setText(
    "since",
    `since ${diff?.startsWith("-") === false ? diff : `generation ${brief(scene.before.generation)}`}`,
  );
}

function showRun({ ref, rev }) {
  const [badge, run] = [byId("run"), ref?.run];
  badge.hidden = !run;
  if (!run) return;
  const [start, now, target] = [run.start, run.generation, run.target].map(BigInt);
  const status = !run.alive ? "run stopped" : rev === ref.name ? "following the run" : "running";
  badge.classList.toggle("alive", run.alive);
  setText("run", `${status} · ${target > start ? (100n * (now - start)) / (target - start) : 100}%`);
}

function showWait({ pending }) {
  const waited = pending ? performance.now() - pending.since : 0;
  document.body.ariaBusy = String(Boolean(pending));
  byId("busy").hidden = waited < PATIENCE_MS;
  if (pending)
    setText(
      "busy-text",
      `Computing ${pending.rev.replace(/\d{13,}$/, (n) => brief(n))} · ${Math.floor(waited / 1000)} s`,
    );
}

function showRuler({ view }) {
  const cells = Math.max(1, RULER_PIXELS * 2 ** -view.zoom);
  const exponent = Math.floor(Math.log10(cells));
  const lead = [5, 2].find((digit) => digit * 10 ** exponent <= cells) ?? 1;
  setText("ruler-text", counted(BigInt(lead) * 10n ** BigInt(exponent), "cell", 7));
  byId("ruler-bar").style.width = `${lead * 10 ** exponent * 2 ** view.zoom}px`;
}

export function attachReadouts(player, stage) {
  const { camera } = stage;

  function showPlayer() {
    const isBare = player.refs?.length === 0 && !player.scene;
    byId("empty").hidden = !isBare && player.scene?.box !== null;
    setText("empty", isBare ? "This store has no refs yet. Try: lifestore import acorn" : "No live cells");
    byId("play").ariaPressed = String(player.playing);
    setField("step", exact(player.step));
    if (player.scene) showState(player);
    for (const show of [showDiff, showRun, showWait]) show(player);
  }

  function showCamera() {
    byId("fit").ariaPressed = String(stage.fitting);
    byId("both").hidden = camera.view.zoom > -0.03;
    setField("centre", `${cellOf(camera.view.x)}, ${cellOf(camera.view.y)}`);
    showRuler(camera);
  }

  for (const field of document.querySelectorAll("input")) {
    field.addEventListener("blur", () => {
      showPlayer();
      showCamera();
    });
  }
  player.addEventListener("change", showPlayer);
  player.addEventListener("refs", showPlayer);
  player.addEventListener("problem", (event) => report(event.detail));
  stage.addEventListener("draw", showCamera);
  byId("problem").addEventListener("click", () => report(null));
  setInterval(() => player.pending && showWait(player), PATIENCE_MS / 2);
}
