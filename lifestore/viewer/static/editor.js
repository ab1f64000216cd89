// The drawing: its draft, undo and redo, the selection, and a piece that is still being placed.

import { Problem } from "./api.js";
import { boxAt, sizeOf, turned } from "./boxes.js";
import { postOn, stash, stashed } from "./drafts.js";
import { Task, note } from "./notices.js";
import { brief, shortened } from "./numbers.js";
import { originAt } from "./scenes.js";
import { at, numberOf } from "./wishes.js";

const UNTURNED = { isMirrored: false, quarters: 0 };

/** Each takes a piece's orientation, which is a mirroring and then clockwise quarters, to the next. */
const TURNS = {
  right: ({ isMirrored, quarters }) => ({ isMirrored, quarters: quarters + 1 }),
  left: ({ isMirrored, quarters }) => ({ isMirrored, quarters: quarters + 3 }),
  across: ({ isMirrored, quarters }) => ({ isMirrored: !isMirrored, quarters: 4 - quarters }),
  down: ({ isMirrored, quarters }) => ({ isMirrored: !isMirrored, quarters: 6 - quarters }),
};

const namesOf = ({ isMirrored, quarters }) =>
  [isMirrored && "flip-x", quarters && String(90 * quarters)].filter(Boolean);

/** Fires `change`. There is one draft at a time, and only the user changes it: no cancel or error does. */
export class Editor extends EventTarget {
  /** "hand", "pen", "eraser" or "select". */
  tool = "hand";
  /** What the pen draws. */
  state = 1;
  selection = null;
  draft = stashed();
  /** Drafts for Redo, and the last that was discarded, which Undo reaches once there is no other. */
  undone = [];
  discarded = null;
  /** Settles once a paste that is being read is held. */
  pasting = null;
  /** {source, turn}, while the draft's last change is a piece that can still be moved without leaving a hole. */
  #held = null;
  #player;
  #stage;
  #store;

  constructor(player, stage, store) {
    super();
    [this.#player, this.#stage, this.#store] = [player, stage, store];
    this.#player.draft = this.draft;
    addEventListener("beforeunload", (event) => this.draft && event.preventDefault());
  }

  get isHolding() {
    return this.#held !== null;
  }

  /** Whether the player is at the draft itself, and not in its future or elsewhere. */
  get isAtDraft() {
    return this.#isOnDraftsLine && numberOf(this.#player.wanted) === BigInt(this.draft.base.generation);
  }

  get #isOnDraftsLine() {
    const { wanted } = this.#player;
    return Boolean(wanted?.isDraft) && wanted.line === this.draft?.base.line;
  }

  set(fields) {
    Object.assign(this, fields);
    this.dispatchEvent(new Event("change"));
    this.#stage.redraw();
  }

  /** Lets go of a piece too. */
  select(selection) {
    this.#held = null;
    this.set({ selection });
  }

  #setDraft(draft, held = null) {
    [this.#held, this.#player.draft] = [held, draft];
    stash(draft);
    this.set({ draft });
  }

  /** Shows a draft at its own generation, or with null the generation that it builds on. */
  #show(draft, { line, suffix, generation }) {
    const wish = { ...this.#player.wanted, line, suffix, isDraft: Boolean(draft) };
    return this.#player.want(draft ? at(wish, generation) : wish, "draw");
  }

  showDraft() {
    this.#store.checkWritable();
    return this.#show(this.draft, this.draft.base);
  }

  /** Pauses, and says whether what is shown can be changed. In the draft's future, this goes back to the draft. */
  isReady() {
    const { draft } = this;
    this.#store.checkWritable();
    this.#player.pause();
    if (!draft || this.isAtDraft) return true;
    const { line, generation } = draft.base;
    if (!this.#isOnDraftsLine)
      throw new Problem(`there is an unsaved drawing on ${shortened(line)}`, "save or discard it first");
    note(`Back at generation ${brief(generation)}, where the drawing is. Save it to draw on its future.`);
    this.showDraft();
    return false;
  }

  /** The generation that the next change builds on. The scene may still have a draft that is undone. */
  get base() {
    const { wish, state, draft, history } = this.#player.scene;
    const [{ line, suffix }, ref] = [wish, this.#store.ref(wish.line)];
    const { pinned, recipe, generation } = state;
    const shown = {
      pinned,
      recipe,
      generation,
      line,
      suffix,
      origin: suffix.includes("~") ? null : originAt(history, generation),
      isHead: ref?.id === state.id,
    };
    return (this.draft ?? draft)?.base ?? shown;
  }

  /** Says whether the change is shown. One that `held` the same piece before takes that change's place. */
  async #change(change, base, held = null) {
    if (!this.isReady()) return false;
    const parent = held && held.source === this.#held?.source ? this.draft.parent : this.draft;
    this.undone = [];
    this.#setDraft({ base: this.draft?.base ?? base, change, parent }, held);
    return this.showDraft();
  }

  draw(cells, state, base) {
    return this.#change({ kind: "draw", cells: cells.map(String), state: String(state) }, base);
  }

  #place({ source, turn }, box, base = this.base) {
    if (!this.isReady()) return false;
    this.selection = box;
    return this.#change({ ...source, at: String(box.slice(0, 2)), orient: namesOf(turn) }, base, {
      source,
      turn,
    });
  }

  /** Puts {text} or a built-in {name} around a cell, and holds it. */
  paste(piece, cell) {
    const pasted = this.#paste(piece, cell);
    this.pasting = pasted.catch(() => {});
    return pasted;
  }

  async #paste(piece, [x, y]) {
    if (!this.isReady()) return false;
    const { base } = this;
    const { bbox } = await new Task("Reading the pattern").do((signal) =>
      postOn(base, "piece", piece, signal),
    );
    const [width, height] = sizeOf(bbox.map(BigInt));
    this.tool = "select";
    const box = boxAt([x - width / 2n, y - height / 2n], [width, height]);
    this.#place({ source: { kind: "place", ...piece }, turn: UNTURNED }, box, base);
  }

  /** The draft as it would be with nothing beneath a piece that is held, for copying just that. */
  get bareDraft() {
    const { draft } = this;
    return this.#held && { ...draft, change: { ...draft.change, covers: String(this.selection) } };
  }

  #heldOrLifted() {
    return this.#held ?? { source: { kind: "move", region: String(this.selection) }, turn: UNTURNED };
  }

  /** Takes the selection, with its cells, to a box of the same size. */
  move(box) {
    return this.#place(this.#heldOrLifted(), box);
  }

  /** "right" or "left" turns the selection, and "across" or "down" flips it. */
  turn(how) {
    const held = this.#heldOrLifted();
    const { isMirrored, quarters } = TURNS[how](held.turn);
    const box = how === "right" || how === "left" ? turned(this.selection) : this.selection;
    return this.#place({ ...held, turn: { isMirrored, quarters: quarters % 4 } }, box);
  }

  /** Takes a piece that is held away, and uncovers what was beneath it. Otherwise it clears the selection. */
  remove(base = this.base) {
    if (!this.#held) return this.#change({ kind: "clear", region: String(this.selection) }, base);
    const [{ source }, { parent }] = [this.#held, this.draft];
    const hole = { base, parent, change: { kind: "clear", region: source.region } };
    return source.kind === "move" ? this.#replace(hole, base) : this.undo();
  }

  #replace(draft, base) {
    this.selection = null;
    this.#setDraft(draft);
    return this.#show(draft, base);
  }

  undo() {
    const { draft, discarded } = this;
    if (draft) this.undone.push(draft);
    else if (discarded) [this.undone, this.discarded] = [[], null];
    else return;
    return this.#replace(draft ? draft.parent : discarded, (draft ?? discarded).base);
  }

  redo() {
    const draft = this.undone.pop();
    return draft && this.#replace(draft, draft.base);
  }

  discard() {
    const { draft } = this;
    [this.undone, this.discarded] = [[], draft];
    if (this.#isOnDraftsLine) return this.#replace(null, draft.base);
    this.#setDraft(null);
  }

  /** Once a draft is saved. One that has been drawn on since then stays. */
  forget(saved) {
    if (saved !== this.draft) return;
    [this.undone, this.selection, this.tool] = [[], null, "hand"];
    this.#setDraft(null);
  }
}
