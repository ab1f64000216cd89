// The keyboard. A control that has the focus keeps the keys that it usually takes.

const KEYS = {
  " ": "play",
  ",": "back",
  ".": "forward",
  home: "first",
  end: "last",
  "[": "halve-step",
  "]": "double-step",
  j: "older",
  k: "newer",
  g: "edit-generation",
  l: "log-axis",

  "+": "zoom-in",
  "=": "zoom-in",
  "-": "zoom-out",
  f: "fit",
  z: "dive",
  x: "edit-centre",
  arrowleft: "left",
  arrowright: "right",
  arrowup: "up",
  arrowdown: "down",

  c: "edit-diff",
  d: "toggle-diff",
  v: "split",
  w: "first-difference",

  h: "hand",
  p: "pen",
  e: "eraser",
  m: "select",
  b: "built-in",
  a: "ask",
  r: "turn-right",
  ">": "turn-right",
  "<": "turn-left",
  y: "flip-across",
  u: "flip-down",
  delete: "remove",
  backspace: "remove",
  enter: "drop",

  i: "toggle-details",
  s: "toggle-sidebar",
  "?": "show-help",
  escape: "escape",
};

// Pasting is not here, as the browser hands over the clipboard only with its own event.
const WITH_CONTROL = { a: "select-all", c: "copy", x: "cut", z: "undo", y: "redo", s: "save" };

const MOVING = /^(Arrow|Home$|End$)/;

function isForControl({ target, key }) {
  if (target.matches("input, textarea")) return true;
  if (target.matches("select, .scrolls, .scrolls *") && MOVING.test(key)) return true;
  return (key === " " || key === "Enter") && target.matches("button, select, .scrolls");
}

function commandOf(event) {
  const key = event.key.toLowerCase();
  // AltGr comes as Control and Alt together.
  if (event.metaKey || (event.ctrlKey && !event.altKey)) {
    if (key === "c" && !getSelection().isCollapsed) return null;
    if (event.shiftKey) return key === "z" ? "redo" : null;
    return Object.hasOwn(WITH_CONTROL, key) ? WITH_CONTROL[key] : null;
  }
  return Object.hasOwn(KEYS, key) && !(event.altKey && key.length > 1) ? KEYS[key] : null;
}

export function attachKeys(run) {
  let isByPointer = false;

  document.addEventListener("keydown", (event) => {
    isByPointer = false;
    if (document.querySelector("dialog[open]")) return;
    if (event.key === "Escape" && event.target !== document.body) {
      event.target.blur();
      if (event.target.matches("input")) return;
    }
    const name = isForControl(event) ? null : commandOf(event);
    if (!name) return;
    event.preventDefault();
    run(name);
  });

  // A control that was used with a pointer gives the keys back to the page.
  const release = (selector) => (event) => isByPointer && event.target.closest(selector)?.blur();
  document.addEventListener("pointerdown", () => (isByPointer = true), true);
  document.addEventListener("click", release("button"), true);
  document.addEventListener("change", release("#speed"));
}
