// Playing: frames are computed and drawn ahead, a batch at a time, and shown on the beat. Each is whole by then.

import { gatherRequests } from "./api.js";
import { LIMIT, clamp } from "./numbers.js";
import { sceneFor } from "./scenes.js";
import { at } from "./wishes.js";

const BATCH_MS = 100; // No longer, as its pictures are of the view that there was when they were asked for.
const BATCHES_AHEAD = 2;
const EARLY_MS = 4; // A screen's beat is not even.

const nextBeat = () => new Promise(requestAnimationFrame);

/** Goes on from the player's scene until the task is aborted. */
export async function play(player, store, stage, task, present) {
  const [{ signal }, { wish }, { step }] = [task, player.scene, player];
  const period = () => 1000 / player.speed;
  const queue = [];
  let [next, size, isComputing, lastFraming] = [player.generation + step, 1, false, null];

  async function computeBatch() {
    const [started, scenes] = [performance.now(), []];
    for (; scenes.length < size && next <= LIMIT; next += step) {
      const scene = sceneFor(at(wish, next), store, task);
      const earlier = lastFraming;
      const framing = (lastFraming = scene.then(async (it) => stage.framingFor(it, "play", await earlier)));
      const ready = framing.then(async (it) => [
        await scene,
        await stage.prepare(await scene, "play", signal, it),
      ]);
      ready.catch(() => {}); // It is raised when its turn comes.
      scenes.push(scene);
      queue.push(ready);
    }
    await Promise.all(scenes);
    const each = Math.max((performance.now() - started) / size, period());
    size = clamp(Math.round(BATCH_MS / each), 1, 2 * size);
  }

  /** One batch after another, since the server goes on from the last. */
  async function fill() {
    if (isComputing) return;
    isComputing = true;
    while (queue.length <= BATCHES_AHEAD * size && next <= LIMIT) await computeBatch();
    isComputing = false;
  }

  gatherRequests(signal);
  let due = 0;
  try {
    while (next <= LIMIT || queue.length) {
      fill().catch(() => {});
      const [scene, frame] = await queue[0];
      let now;
      do {
        now = await nextBeat();
        signal.throwIfAborted();
        task.since = performance.now();
      } while (now < due - EARLY_MS);
      due = Math.max(due + period(), now + period() / 2);
      queue.shift();
      present(scene, frame);
    }
  } finally {
    task.abort();
  }
}
