import { el } from "./dom.js";
import { clamp } from "./numbers.js";

const KEY_STEP = 0.05;

/**
 * Two panes with a divider that the pointer and the arrow keys move.
 * @param {"rows" | "columns"} layout
 * @param {number} share How much of the room the first pane starts with.
 * @param {HTMLElement} first
 * @param {HTMLElement} second
 */
export function split(layout, share, first, second) {
  const isRows = layout === "rows";
  const divider = el("div", {
    class: "divider",
    role: "separator",
    tabindex: 0,
    "aria-label": "Size of the panes",
    "aria-orientation": isRows ? "horizontal" : "vertical",
  });
  const node = el("div", `split split-${layout}`, first, divider, second);
  /** @param {number} wanted */
  const resize = (wanted) => {
    share = clamp(wanted, 0.1, 0.9);
    node.style.setProperty("--first", `${100 * share}%`);
    divider.ariaValueNow = (100 * share).toFixed();
  };
  divider.addEventListener("pointerdown", (event) => divider.setPointerCapture(event.pointerId));
  divider.addEventListener("pointermove", ({ pointerId, clientX, clientY }) => {
    if (!divider.hasPointerCapture(pointerId)) return;
    const { left, top, width, height } = node.getBoundingClientRect();
    resize(isRows ? (clientY - top) / height : (clientX - left) / width);
  });
  divider.addEventListener("keydown", ({ key }) => {
    if (["ArrowUp", "ArrowLeft"].includes(key)) resize(share - KEY_STEP);
    if (["ArrowDown", "ArrowRight"].includes(key)) resize(share + KEY_STEP);
  });
  resize(share);
  return node;
}

/**
 * @param {string} label
 * @param {...import("./dom.js").Child} children
 */
export const pane = (label, ...children) =>
  el("section", { class: "pane", "aria-label": label }, ...children);
