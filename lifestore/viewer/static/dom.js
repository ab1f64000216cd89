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
  if (target.title !== title) target.title = title;
}

export function show(id, isShown) {
  if (byId(id).hidden === Boolean(isShown)) byId(id).hidden = !isShown;
}

export function press(id, isPressed) {
  if (byId(id).ariaPressed !== String(isPressed)) byId(id).ariaPressed = String(isPressed);
}

/** Calls back now, and after each change of any of these. */
export function observe(targets, update) {
  for (const target of targets) target.addEventListener("change", update);
  update();
}
