// A draft is a drawing that is not saved: {base, change, parent}, where the parent has the earlier changes.
// The server makes a generation of it, which has a future like any other.

import { post } from "./api.js";
import { note } from "./notices.js";

let ids = new WeakMap();

function changesSince(draft, isKnown) {
  const changes = [];
  for (; draft && !isKnown(draft); draft = draft.parent) changes.push(draft.change);
  return [draft, changes.reverse()];
}

export const changesOf = (draft) => changesSince(draft, () => false)[1];

async function idOf(draft, signal) {
  const [known, changes] = changesSince(draft, (each) => ids.has(each));
  if (changes.length) {
    const made = await post("draft", { base: draft.base.pinned, after: ids.get(known), changes }, signal);
    ids.set(draft, made.id);
    note(...made.notes);
  }
  return ids.get(draft);
}

/** Does some work with a draft's id. If the server has forgotten that, it is told every change again. */
export async function withDraft(draft, signal, work) {
  try {
    return await work(await idOf(draft, signal));
  } catch (error) {
    if (error.status !== 404) throw error;
    ids = new WeakMap();
    return work(await idOf(draft, signal));
  }
}

/** So that a reload does not lose it. */
export function stash(draft) {
  try {
    sessionStorage.removeItem("draft");
    if (draft)
      sessionStorage.setItem("draft", JSON.stringify({ base: draft.base, changes: changesOf(draft) }));
  } catch {
    // It is too large for the browser, which still asks before it leaves the page.
  }
}

export function stashed() {
  try {
    const { base, changes } = JSON.parse(sessionStorage.getItem("draft"));
    return changes.reduce((parent, change) => ({ base, change, parent }), null);
  } catch {
    return null;
  }
}
