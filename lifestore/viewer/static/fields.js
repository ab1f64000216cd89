// Fields that both show a value and take one. Enter or leaving applies what was typed, and Esc drops it.

import { byId } from "./dom.js";
import { attempt, hasProblem, problems } from "./notices.js";

const values = new Map();
const WIDTH_STEP = 8; // A field grows by so many characters at once, so that it seldom has to.

function refresh(field) {
  if (document.activeElement === field || field.ariaInvalid === "true") return;
  const text = values.get(field) ?? "";
  if (field.value === text && text.length <= 3 * WIDTH_STEP) return;
  field.value = text;
  field.style.setProperty("--characters", WIDTH_STEP * Math.ceil(text.length / WIDTH_STEP));
  // Where even that is too little, a number keeps its last digits, which are those that change.
  if (text.length > 3 * WIDTH_STEP && field.scrollWidth > field.clientWidth)
    field.value = text.replace(/\d[\d,]{12,}\d/g, (number) => `${number.slice(0, 3)}…${number.slice(-7)}`);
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

  field.addEventListener("focus", () => {
    if (field.ariaInvalid !== "true") field.value = values.get(field) ?? "";
    field.select();
  });
  new ResizeObserver(() => refresh(field)).observe(field.parentElement);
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
