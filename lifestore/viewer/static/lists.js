// The sidebar's refs and history.

import { byId, element, setText } from "./dom.js";
import { brief, counted } from "./numbers.js";

const LISTED_REFS = 300;

export function attachLists(player, stage) {
  let shownHistory = null;

  function row({ className, key, title, aside, detail, open, rev }) {
    const parts = [
      element("span", "title", title),
      element("span", "aside", aside),
      element("span", "detail", detail),
    ];
    const opener = Object.assign(element("button", "open", ...parts), { onclick: open, title: rev });
    const comparer = Object.assign(element("button", "compare", "diff"), { title: `Compare with ${rev}` });
    comparer.onclick = () => player.scene && player.compare(rev);
    opener.dataset.key = key;
    return element("div", `row ${className}`, opener, comparer);
  }

  function refRow({ name, generation, run }) {
    const status = run && (run.alive ? "running" : "stopped on the way");
    return row({
      className: run ? (run.alive ? "alive" : "stopped") : "",
      key: name,
      title: name,
      aside: brief(generation, 9),
      detail: run ? `${status} to ${brief(run.target, 9)}` : "",
      rev: name,
      open() {
        stage.fitting ||= name !== player.line;
        player.open(name, name === player.line ? player.diff : null);
      },
    });
  }

  function historyRow({ id, kind, generation, population, headline, suffix }, index) {
    const rev = player.line + suffix;
    const shownKind = id === player.ref?.run?.checkpoint ? "checkpoint" : kind;
    return row({
      className: kind,
      key: id,
      title: brief(generation),
      aside: counted(population, "cell", 9),
      detail: [shownKind === "evolve" ? "" : shownKind, headline].filter(Boolean).join(": "),
      rev,
      open: () => player.open(index ? rev : player.line),
    });
  }

  function mark(list, key) {
    for (const opener of byId(list).querySelectorAll(".open")) {
      const isCurrent = String(opener.dataset.key === key);
      if (opener.ariaCurrent === isCurrent) continue;
      opener.ariaCurrent = isCurrent;
      if (isCurrent === "true") opener.scrollIntoView({ block: "nearest" });
    }
  }

  /** A run redraws the lists every few seconds, which must not scroll them. */
  function fill(list, rows, key) {
    for (const opener of rows.flatMap((each) => [...each.querySelectorAll(".open")])) {
      opener.ariaCurrent = String(opener.dataset.key === key);
    }
    byId(list).replaceChildren(...rows);
  }

  function listRefs() {
    const wanted = byId("filter").value.toLowerCase();
    const found = player.refs.filter((ref) => ref.name.toLowerCase().includes(wanted));
    const rest = found.length - LISTED_REFS;
    const note = rest > 0 ? `${brief(rest)} more: use the filter` : found.length ? "" : "none";
    fill(
      "refs",
      [...found.slice(0, LISTED_REFS).map(refRow), ...(note ? [element("p", "", note)] : [])],
      player.line,
    );
    setText("store-name", player.store);
  }

  function listHistory() {
    const { history, scene } = player;
    if (history && history !== shownHistory) {
      const [listed, all] = [history.entries.length, history.length];
      fill(
        "history",
        history.entries.map(historyRow),
        shownHistory?.line === history.line ? scene.state.id : null,
      );
      setText("history-length", (listed < all ? `${brief(listed)} of ` : "") + counted(all, "generation"));
      shownHistory = history;
    }
    mark("refs", player.line);
    mark("history", scene?.state.id);
  }

  player.addEventListener("refs", listRefs);
  player.addEventListener("change", listHistory);
  byId("filter").addEventListener("input", listRefs);
}
