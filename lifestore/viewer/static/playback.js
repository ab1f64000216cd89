// Playing: frames are computed and drawn ahead, and shown on the beat. Each is whole when it is shown.

import { LIMIT } from "./numbers.js";
import { sceneFor } from "./scenes.js";
import { at } from "./wishes.js";

const FRAMES_AHEAD = 8;
const PICTURES_AHEAD = 3; // No more, as each is of the view that there was when it was asked for.
const EARLY_MS = 4; // A screen's beat is not even.

const nextBeat = () => new Promise(requestAnimationFrame);

/** Goes on from the player's scene until the task is aborted. */
export async function play(player, store, stage, task, present) {
  const [{ signal }, { wish }, { step }] = [task, player.scene, player];
  const queue = [];
  let [next, lastScene, lastFrame] = [player.generation + step, null, null];

  function fill() {
    for (; queue.length < FRAMES_AHEAD && next <= LIMIT; next += step) {
      const wanted = at(wish, next);
      // One after another, since the server goes on from the last.
      lastScene = Promise.resolve(lastScene).then(() => sceneFor(wanted, store, task));
      queue.push({ scene: lastScene });
      lastScene.catch(() => {}); // It is raised when its turn comes.
    }
    for (const entry of queue.slice(0, PICTURES_AHEAD).filter(({ frame }) => !frame)) {
      const earlier = lastFrame;
      entry.framing = entry.scene.then(async (scene) => stage.framingFor(scene, "play", await earlier));
      entry.frame = entry.framing.then(async (framing) =>
        stage.prepare(await entry.scene, "play", signal, framing),
      );
      entry.frame.catch(() => {});
      lastFrame = entry.framing;
    }
  }

  let due = performance.now();
  try {
    for (fill(); queue.length; fill()) {
      const [scene, frame] = await Promise.all([queue[0].scene, queue[0].frame]);
      const period = () => 1000 / player.speed;
      let now;
      do {
        now = await nextBeat();
        signal.throwIfAborted();
        task.since = performance.now();
      } while (now < due - EARLY_MS);
      due = Math.max(due + period(), now);
      queue.shift();
      present(scene, frame);
    }
  } finally {
    task.abort();
  }
}
