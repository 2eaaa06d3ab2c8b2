import { button } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { greatest, ratio, sum } from "../ui/numbers.js";

/** @import { Call } from "../api.js" */

/**
 * What a box stands for.
 * @typedef {object} Part
 * @property {Pick<Call, "depth" | `${"self" | "inclusive"}_${"cycles" | "share"}`>} cost
 * @property {string} label
 * @property {string | null} name In full.
 * @property {string | null} remark
 * @property {() => void} select
 * @property {() => boolean} [isCurrent]
 */

/** @typedef {{ part: Part, start: number }} Box */

/** A narrower box would be less than a pixel wide. */
const LEAST_SHARE = 0.002;

/** Parts of a tree, each under the one that holds it and as wide as its cost. */
export class FlameGraph {
  #graph = el("div", "flame");
  #reset = button("Show all", "Leave the box that is zoomed to", () => this.#draw());
  /** @type {Box[]} */
  #boxes = [];
  /** @type {Map<Box, HTMLElement>} */
  #drawn = new Map();
  #totalCycles = 0;

  /** @param {string} title @param {string} label For a screen reader. */
  constructor(title, label) {
    const hint = el("span", "faint spacer clipped", "double-click to zoom");
    this.node = el(
      "section",
      { class: "flame-pane", "aria-label": label },
      el("header", "", el("h2", "", title), hint, this.#reset),
      el("div", "flame-scroll", this.#graph),
    );
  }

  /**
   * @param {Part[]} parts Each is followed by those inside it.
   * @param {number} totalCycles What their shares are of.
   */
  show(parts, totalCycles) {
    /** For each depth, the cycles to the left of its next box. */
    const free = [0];
    this.#boxes = parts.map((part) => {
      const { depth, inclusive_cycles } = part.cost;
      const start = free[depth] ?? 0;
      free.splice(depth, Infinity, start + inclusive_cycles, start);
      return { part, start };
    });
    this.#totalCycles = totalCycles;
    this.#draw();
  }

  markSelection() {
    for (const [{ part }, node] of this.#drawn) node.ariaCurrent = String(!!part.isCurrent?.());
  }

  /** @param {Box} [root] The box that fills the width. */
  #draw(root) {
    const from = root?.start ?? 0;
    const length =
      root?.part.cost.inclusive_cycles ?? sum(this.#boxes.map((box) => box.part.cost.self_cycles));
    this.#drawn.clear();
    for (const box of this.#boxes) {
      const end = box.start + box.part.cost.inclusive_cycles;
      const left = Math.max(0, ratio(box.start - from, length));
      const width = Math.min(1, ratio(end - from, length)) - left;
      if (width >= LEAST_SHARE) this.#drawn.set(box, this.#element(box, left, width));
    }
    const depth = greatest([...this.#drawn.keys()].map((box) => box.part.cost.depth + 1));
    fill(this.#graph, [...this.#drawn.values()]).style.setProperty("--depth", String(depth));
    this.#reset.hidden = !root;
    this.markSelection();
  }

  /** @param {Box} box @param {number} left @param {number} width */
  #element(box, left, width) {
    const { cost, label, name, remark, select } = box.part;
    const title = [name, `${cost.inclusive_share} in all, ${cost.self_share} its own`, remark];
    const props = {
      type: "button",
      title: title.filter(Boolean).join("\n"),
      onclick: select,
      ondblclick: () => this.#draw(box),
      "--left": left,
      "--width": width,
      "--depth": cost.depth,
      "--heat": Math.sqrt(ratio(cost.self_cycles, this.#totalCycles)),
    };
    return el("button", props, el("span", "", label, " ", el("small", "", cost.inclusive_share)));
  }
}
