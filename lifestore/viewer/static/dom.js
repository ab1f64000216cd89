// All text reaches the page through `textContent`, so names and comments are never markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** Leaves text that has not changed alone, so that a selection in it survives. */
export function setText(id, text, title = "") {
  const target = byId(id);
  if (target.textContent !== text) target.textContent = text;
  target.title = title;
}

/** Leaves a field alone while the user types in it. */
export function setField(id, text) {
  if (document.activeElement !== byId(id)) byId(id).value = text;
}
