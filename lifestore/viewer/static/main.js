// Puts the page together.

import { readAddress, writeAddress } from "./address.js";
import { attachCommands } from "./commands.js";
import { byId } from "./dom.js";
import { attachGestures } from "./gestures.js";
import { attachLists } from "./lists.js";
import { Player } from "./player.js";
import { attachPointer } from "./pointer.js";
import { attachReadouts, report } from "./readouts.js";
import { Stage } from "./stage.js";
import { attachTimeline } from "./timeline.js";

byId("sidebar").hidden = innerWidth < 800;

const stage = new Stage(byId("stage"));
const player = new Player(stage);

attachGestures(stage);
attachCommands(player, stage);
attachReadouts(player, stage);
attachPointer(player, stage);
attachLists(player, stage); // After the message has taken its room, so that rows scroll into what is left.
attachTimeline(player);
writeAddress(player, stage);

function openAddress() {
  const { rev, diff, step, view } = readAddress();
  const running = player.refs?.find((ref) => ref.run?.alive);
  const chosen = rev ?? (running ?? player.refs?.[0])?.name;
  player.step = step;
  stage.fitting = !view;
  if (view) stage.steer((camera) => camera.jump(view));
  if (chosen) player.open(chosen, diff);
}

// The server keeps only its last few computed states, and gc drops old checkpoints.
let reloadedAt = -Infinity;
stage.addEventListener("problem", ({ detail: problem }) => {
  if (player.pending || player.playing) return;
  if (problem.status !== 404 || performance.now() - reloadedAt < 2000) return report(problem);
  reloadedAt = performance.now();
  player.load();
});

await player.refresh().catch(report);
openAddress();
addEventListener("hashchange", openAddress);
player.addEventListener("refs", () => !player.rev && !readAddress().rev && openAddress());
player.follow();
