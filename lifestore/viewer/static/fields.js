// Fields that both show a value and take one. Enter or leaving applies what was typed, and Esc drops it.

import { byId } from "./dom.js";
import { attempt, hasProblem, problems } from "./notices.js";

const values = new Map();
const WIDTH_STEP = 8; // A field grows by so many characters at once, so that it seldom has to.

function refresh(field) {
  if (document.activeElement === field || field.ariaInvalid === "true") return;
  const text = values.get(field) ?? "";
  if (field.value === text) return;
  field.value = text;
  const width = WIDTH_STEP * Math.ceil(text.length / WIDTH_STEP);
  field.style.setProperty("--characters", width);
  // Where even that is too little, the digits that change are the last.
  if (width > 3 * WIDTH_STEP) field.scrollLeft = field.scrollWidth;
}

/** Leaves a field alone while the user types in it, and while a problem with what they typed is on show. */
export function setField(id, text) {
  values.set(byId(id), text);
  refresh(byId(id));
}

/** `apply` refuses by throwing, or by reporting a problem and giving false. */
export function attachField(id, apply) {
  const field = byId(id);
  let isToApply = false;

  async function commit() {
    const typed = field.value;
    const isRefused = (await attempt(apply, typed)) === false && hasProblem();
    if (!isRefused || document.activeElement === field) return refresh(field);
    Object.assign(field, { value: typed, ariaInvalid: "true" });
  }

  field.addEventListener("focus", () => field.select());
  field.addEventListener("input", () => (isToApply = true));
  field.addEventListener("keydown", ({ key }) => {
    if (key !== "Enter" && key !== "Escape") return;
    isToApply = key === "Enter";
    field.ariaInvalid = null;
    field.blur();
  });
  field.addEventListener("blur", () => {
    if (document.activeElement === field) return; // It is the window that has lost the focus.
    if (isToApply) commit();
    else refresh(field);
    isToApply = false;
  });
  problems.addEventListener("dismiss", () => {
    if (field.ariaInvalid !== "true") return;
    field.ariaInvalid = null;
    queueMicrotask(() => refresh(field));
  });
}
