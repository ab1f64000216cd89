// The drawing: its draft, undo and redo, the selection, and a piece that is still being placed.

import { Problem, post } from "./api.js";
import { boxAt, sizeOf, turned } from "./boxes.js";
import { stash, stashed } from "./drafts.js";
import { Task, note } from "./notices.js";
import { brief, shortened } from "./numbers.js";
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

/** Fires `change`. There is one draft at a time. It stays when the player goes elsewhere. */
export class Editor extends EventTarget {
  /** "hand", "pen", "eraser" or "select". */
  tool = "hand";
  /** What the pen draws. */
  state = 1;
  selection = null;
  draft = stashed();
  undone = [];
  /** {source, turn}, while the draft's last change is a piece that can still be moved without leaving a hole. */
  #held = null;
  #player;
  #stage;
  #store;

  constructor(player, stage, store) {
    super();
    [this.#player, this.#stage, this.#store] = [player, stage, store];
    // A change that is refused leaves the player with the draft before it.
    player.addEventListener("change", () => {
      const draft = player.wanted?.draft;
      if (draft && draft !== this.draft && !player.motion) this.#setDraft(draft);
    });
    addEventListener("beforeunload", (event) => this.draft && event.preventDefault());
  }

  get isHolding() {
    return this.#held !== null;
  }

  /** Whether the player is at the draft itself, and not in its future or elsewhere. */
  get isAtDraft() {
    const { wanted } = this.#player;
    return Boolean(wanted?.draft) && numberOf(wanted) === BigInt(wanted.draft.base.generation);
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
    this.#held = held;
    stash(draft);
    this.set({ draft });
  }

  /** After a reload or Back, an address of the draft's own line and time means the draft. */
  withDraftIfItFits(wish) {
    const [base, number] = [this.draft?.base, numberOf(wish)];
    const fits = base?.line === wish.line && number !== null && number >= BigInt(base.generation);
    return fits && this.#store.canWrite ? { ...wish, draft: this.draft } : wish;
  }

  /** Shows a draft at its own generation, or with null the generation that it builds on. */
  #show(draft, { line, suffix, generation }) {
    const wish = { ...this.#player.wanted, line, suffix, draft };
    if (!draft && wish.other === line) wish.other = null;
    return this.#player.want(draft ? at(wish, generation) : wish, "step");
  }

  showDraft() {
    return this.#show(this.draft, this.draft.base);
  }

  /** Whether a change can be made to what is shown. In the draft's future, this goes back to the draft. */
  isReady() {
    const { draft } = this;
    this.#store.checkWritable();
    if (!draft || this.isAtDraft) return true;
    const { line, generation } = draft.base;
    if (!this.#player.wanted.draft)
      throw new Problem(`there is an unsaved drawing on ${shortened(line)}`, "save or discard it first");
    note(`Back at generation ${brief(generation)}, where the drawing is. Save it to draw on its future.`);
    this.showDraft();
    return false;
  }

  #baseOfScene() {
    const { wish, state } = this.#player.scene;
    const { id, pinned, generation } = state;
    const isHead = this.#store.ref(wish.line)?.id === id;
    return { id, pinned, generation, isHead, line: wish.line, suffix: wish.suffix };
  }

  /** Says whether the change is shown. One that `held` a piece before takes that change's place. */
  async #change(change, held = null) {
    if (!this.isReady()) return false;
    const before = this.draft;
    const parent = held && held.source === this.#held?.source ? before.parent : before;
    const draft = { base: before?.base ?? this.#baseOfScene(), change, parent };
    this.undone = [];
    this.#stage.isFitting = false;
    this.#setDraft(draft, held);
    const isShown = await this.#show(draft, draft.base);
    if (!isShown && !before && !this.#player.motion && !this.#player.wanted?.draft) this.#setDraft(null);
    return isShown;
  }

  draw(cells, state) {
    return this.#change({ kind: "draw", cells: cells.map(String), state: String(state) });
  }

  clear() {
    return this.#change({ kind: "clear", region: String(this.selection) });
  }

  #place({ source, turn }, box) {
    if (!this.isReady()) return false;
    this.selection = box;
    return this.#change({ ...source, at: String(box.slice(0, 2)), orient: namesOf(turn) }, { source, turn });
  }

  /** Puts {text} or a built-in {name} around a cell, and holds it. */
  async paste(piece, [x, y]) {
    if (!this.isReady()) return false;
    const asked = { ...piece, base: (this.draft?.base ?? this.#baseOfScene()).pinned };
    const { bbox } = await new Task("Reading the pattern").do((signal) => post("piece", asked, signal));
    const [width, height] = sizeOf(bbox.map(BigInt));
    this.tool = "select";
    const box = boxAt([x - width / 2n, y - height / 2n], [width, height]);
    return this.#place({ source: { kind: "place", ...piece }, turn: UNTURNED }, box);
  }

  #piece() {
    return this.#held ?? { source: { kind: "move", region: String(this.selection) }, turn: UNTURNED };
  }

  /** Takes the selection, with its cells, to a box of the same size. */
  move(box) {
    return this.#place(this.#piece(), box);
  }

  /** "right" or "left" turns the selection, and "across" or "down" flips it. */
  turn(how) {
    const piece = this.#piece();
    const { isMirrored, quarters } = TURNS[how](piece.turn);
    const box = how === "right" || how === "left" ? turned(this.selection) : this.selection;
    return this.#place({ ...piece, turn: { isMirrored, quarters: quarters % 4 } }, box);
  }

  /** Takes a piece that is held away, and uncovers what was beneath it. Otherwise it clears the selection. */
  remove() {
    if (!this.#held) return this.clear();
    const [{ source }, { base, parent }] = [this.#held, this.draft];
    const hole = { base, parent, change: { kind: "clear", region: source.region } };
    return source.kind === "move" ? this.#replace(hole, base) : this.undo();
  }

  #replace(draft, base) {
    this.selection = null;
    this.#setDraft(draft);
    return this.#show(draft, base);
  }

  undo() {
    if (!this.draft) return this.undone.at(-1)?.isDiscarded && this.redo();
    this.undone.push({ draft: this.draft });
    return this.#replace(this.draft.parent, this.draft.base);
  }

  redo() {
    const { draft } = this.undone.pop() ?? {};
    return draft && this.#replace(draft, draft.base);
  }

  /** Undo brings it back. */
  discard() {
    const { draft } = this;
    this.undone = [{ draft, isDiscarded: true }];
    if (this.#player.wanted?.draft) return this.#replace(null, draft.base);
    this.#setDraft(null);
  }

  /** Once it is saved. */
  forget() {
    [this.undone, this.selection, this.tool] = [[], null, "hand"];
    this.#setDraft(null);
  }
}
