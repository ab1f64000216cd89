// What the store holds now: its refs and runs, kept up to date as other processes change them.

import { Problem, getJson } from "./api.js";

const POLL_MS = 700;

const nameIn = (rev) => rev.split(/[~@]/)[0];

/** Fires `change`. */
export class Store extends EventTarget {
  name = "";
  refs = [];
  /** It differs after any change, also if the store is another. */
  stamp = "";
  /** "write", "no secret" or "read-only". */
  access = "read-only";
  /** Why the refs cannot be had, for as long as that is so. */
  outage = null;
  #byName = new Map();
  #lastHeads = new Map();
  #histories = new Map();
  #asked = 0;

  get canWrite() {
    return this.access === "write";
  }

  checkWritable() {
    if (this.access === "no secret")
      throw new Problem("this page can only read", "to edit, open the address that `lifestore view` printed");
    if (!this.canWrite)
      throw new Problem("this viewer is read-only", "it can still select, copy and download");
  }

  ref(name) {
    return this.#byName.get(name);
  }

  /** The ref that a revision starts with, as {name, id}, if it has been deleted or renamed. */
  gone(rev) {
    const name = nameIn(rev);
    return this.#lastHeads.has(name) && !this.ref(name) ? { name, id: this.#lastHeads.get(name) } : null;
  }

  /** A revision as the server can find it. The generations of a ref that is gone are still there. */
  reach(rev) {
    const gone = this.gone(rev);
    return gone ? gone.id + rev.slice(gone.name.length) : rev;
  }

  /** A name that no ref has. */
  freeName(wanted) {
    for (let count = 1; ; count++) {
      const name = count > 1 ? `${wanted}-${count}` : wanted;
      if (!this.ref(name)) return name;
    }
  }

  /** {entries, length}, newest first. The same object for as long as the store is unchanged. */
  async history(line, signal) {
    const histories = this.#histories;
    if (!histories.has(line))
      histories.set(line, await getJson("history", { rev: this.reach(line) }, signal));
    return histories.get(line);
  }

  async refresh() {
    const asked = ++this.#asked;
    const answer = await getJson("refs", { stamp: this.stamp }).catch((outage) => ({ outage, stamp: "" }));
    const { stamp, store, refs, access = this.access, outage = null } = answer;
    const isSame = stamp === this.stamp && access === this.access && outage?.message === this.outage?.message;
    if (asked !== this.#asked || isSame) return;
    Object.assign(this, { stamp, access, outage });
    if (refs) {
      Object.assign(this, { name: store, refs });
      this.#histories = new Map();
      this.#byName = new Map(refs.toReversed().map((ref) => [ref.name, ref])); // A local ref comes first.
      for (const [name, { id }] of this.#byName) this.#lastHeads.set(name, id);
    }
    this.dispatchEvent(new Event("change"));
  }

  /** For as long as the page is open. */
  async watch() {
    for (;;) {
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      if (!document.hidden) await this.refresh();
    }
  }
}
