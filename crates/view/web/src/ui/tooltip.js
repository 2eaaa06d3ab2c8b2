import { el, fill } from "./dom.js";
import { clamp } from "./numbers.js";

/** @import { Child } from "./dom.js" */

const GAP = 14;
const node = el("div", { class: "tooltip", role: "tooltip", hidden: true });
document.body.append(node);
// A key may move the chart from under the pointer.
addEventListener("keydown", hideTooltip, { capture: true });

/**
 * Shows `content` beside the pointer, or hides the tooltip if there is none.
 * @param {MouseEvent} pointer
 * @param {Child} content
 */
export function showTooltip({ clientX, clientY }, content) {
  node.hidden = !content;
  if (!content) return;
  const { width, height } = fill(node, content).getBoundingClientRect();
  const left = clientX + GAP + width < innerWidth ? clientX + GAP : clientX - GAP - width;
  const top = clientY + GAP + height < innerHeight ? clientY + GAP : clientY - GAP - height;
  node.style.translate = `${clamp(left, 0, innerWidth)}px ${clamp(top, 0, innerHeight)}px`;
}

export function hideTooltip() {
  node.hidden = true;
}

/**
 * A tooltip's content: a title over named values.
 * @param {Child} title
 * @param {([string, Child] | false | null | undefined)[]} facts
 */
export function factSheet(title, facts) {
  const rows = facts.flatMap((fact) =>
    fact ? [el("dt", "", fact[0]), el("dd", "", fact[1])] : [],
  );
  return el("div", "", el("strong", "", title), el("dl", "", rows));
}
