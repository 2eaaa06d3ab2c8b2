import { el } from "./dom.js";
import { clamp } from "./numbers.js";

const KEY_STEP = 0.05;
/** In such a window no two panes fit side by side. */
const NARROW = matchMedia("(width < 800px)");

/**
 * Where the user left each divider, for when its view is shown again.
 * @type {Map<string, number>}
 */
const chosenShares = new Map();

/**
 * Two panes with a divider that the pointer and the arrow keys move.
 * @param {string} name What the first pane is.
 * @param {"rows" | "columns"} layout
 * @param {number} share How much of the room the first pane starts with.
 * @param {HTMLElement} first
 * @param {HTMLElement} second
 */
export function split(name, layout, share, first, second) {
  if (NARROW.matches && layout === "columns") [name, layout] = [`${name}, above`, "rows"];
  const isRows = layout === "rows";
  const divider = el("div", {
    class: "divider",
    role: "separator",
    tabindex: 0,
    "aria-label": `Size of the ${name}`,
    "aria-orientation": isRows ? "horizontal" : "vertical",
  });
  const node = el("div", `split split-${layout}`, first, divider, second);
  /** @param {number} wanted */
  const resize = (wanted) => {
    share = clamp(wanted, 0.1, 0.9);
    node.style.setProperty("--first", `${100 * share}%`);
    divider.ariaValueNow = (100 * share).toFixed();
  };
  /** @param {number} wanted */
  const choose = (wanted) => {
    resize(wanted);
    chosenShares.set(name, share);
  };
  divider.addEventListener("pointerdown", (event) => divider.setPointerCapture(event.pointerId));
  divider.addEventListener("pointermove", ({ pointerId, clientX, clientY }) => {
    if (!divider.hasPointerCapture(pointerId)) return;
    const { left, top, width, height } = node.getBoundingClientRect();
    choose(isRows ? (clientY - top) / height : (clientX - left) / width);
  });
  divider.addEventListener("keydown", ({ key }) => {
    if (["ArrowUp", "ArrowLeft"].includes(key)) choose(share - KEY_STEP);
    if (["ArrowDown", "ArrowRight"].includes(key)) choose(share + KEY_STEP);
  });
  resize(chosenShares.get(name) ?? share);
  return node;
}

/**
 * @param {string} label
 * @param {...import("./dom.js").Child} children
 */
export const pane = (label, ...children) =>
  el("section", { class: "pane", "aria-label": label }, ...children);
