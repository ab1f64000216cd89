// Which revision is shown: going to another, playing, and following a ref as it moves.

import { getJson } from "./api.js";
import { max } from "./numbers.js";
import { sceneOf } from "./scenes.js";

const POLL_MS = 700;

const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const lineOf = (rev) => rev.split("@")[0];

/** Fires `change` when what it shows or does changes, `refs` when those do, and `problem`. */
export class Player extends EventTarget {
  rev = null;
  /** A revision to compare with, or -N for N generations earlier. */
  diff = null;
  step = 1n;
  speed = 20;
  playing = false;
  scene = null;
  history = null;
  store = "";
  refs = null;
  /** What is being fetched, as {rev, since, controller}. */
  pending = null;
  #stage;
  #playback = null;
  #stamp = "";
  #followed = null; // The last head that was tried, so that one that fails is not tried for ever.

  constructor(stage) {
    super();
    this.#stage = stage;
  }

  /** The revision whose history the timeline shows. */
  get line() {
    return this.rev && lineOf(this.rev);
  }

  get ref() {
    return this.refs?.find((ref) => ref.name === this.line);
  }

  get generation() {
    return BigInt(this.scene.state.generation);
  }

  get first() {
    return BigInt(this.history.entries.at(-1).generation);
  }

  #tell(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }

  async #fetch(rev, diff, signal) {
    const line = lineOf(rev);
    const isKnown = this.history?.line === line && this.history.stamp === this.#stamp;
    const history = isKnown
      ? this.history
      : { line, stamp: this.#stamp, ...(await getJson("history", { rev: line }, signal)) };
    const state = await getJson("state", { rev }, signal);
    if (diff === null) return [history, sceneOf(state)];
    const earlier = () =>
      max(BigInt(state.generation) + BigInt(diff), BigInt(history.entries.at(-1).generation));
    const before = await getJson(
      "state",
      { rev: /^-\d+$/.test(diff) ? `${line}@${earlier()}` : diff },
      signal,
    );
    const changes = await getJson(`diff/${before.id}/${state.id}`, {}, signal);
    return [history, sceneOf(state, before, changes)];
  }

  /** Shows a revision in place of whatever was on its way, and says whether that worked. */
  async load(rev = this.rev, diff = this.diff) {
    this.pending?.controller.abort();
    const pending = (this.pending = { rev, since: performance.now(), controller: new AbortController() });
    const { signal } = pending.controller;
    this.#tell("change");
    try {
      const [history, scene] = await this.#fetch(rev, diff, signal);
      await this.#stage.show(scene, { signal, playing: this.playing, smoothly: lineOf(rev) === this.line });
      Object.assign(this, { rev, diff, history, scene });
      return true;
    } catch (error) {
      if (!signal.aborted) this.#tell("problem", error);
      return false;
    } finally {
      if (this.pending === pending) this.pending = null;
      this.#tell("change");
    }
  }

  /** The user's own choice, which ends playback. */
  open(rev, diff = this.diff) {
    this.cancel();
    this.#tell("problem", null);
    return this.load(rev, diff);
  }

  go(generation) {
    return this.open(`${this.line}@${generation}`);
  }

  stepBy(steps) {
    if (!this.pending) this.go(max(this.generation + steps * this.step, this.first));
  }

  setStep(step) {
    if (this.diff === `-${this.step}`) this.compare(`-${step}`);
    this.step = step;
    this.#tell("change");
  }

  compare(diff) {
    if (this.playing) this.diff = this.#playback.diff = diff;
    else this.open(this.rev, diff);
  }

  cancel() {
    this.playing = false;
    this.#playback = null;
    this.pending?.controller.abort();
  }

  async togglePlay() {
    const wasPlaying = this.playing;
    this.cancel();
    const playback = (this.#playback = wasPlaying ? null : { diff: this.diff });
    this.playing = !wasPlaying;
    while (playback && this.#playback === playback) {
      const due = sleep(1000 / this.speed);
      const moved = await this.load(`${this.line}@${this.generation + this.step}`, playback.diff);
      if (!moved && this.#playback === playback) this.cancel();
      await due;
    }
    this.#tell("change");
  }

  async refresh() {
    const { stamp, store, refs } = await getJson("refs", { stamp: this.#stamp });
    if (refs) {
      [this.#stamp, this.store, this.refs] = [stamp, store, refs];
      this.#tell("refs");
    }
  }

  /** Keeps up with other processes, for as long as the page is open. */
  async follow() {
    for (let wasLost = false; ;) {
      await sleep(POLL_MS);
      if (document.hidden) continue;
      try {
        await this.refresh();
      } catch (error) {
        if (!wasLost) this.#tell("problem", error);
        wasLost = true;
        continue;
      }
      if (wasLost) this.#tell("problem", null);
      const head = this.ref?.id;
      const hasMoved = head && head !== this.history.entries[0].id && head !== this.#followed;
      if ((hasMoved || (wasLost && this.rev)) && !this.pending && !this.playing) {
        this.#followed = head;
        await this.load();
      }
      wasLost = false;
    }
  }
}
