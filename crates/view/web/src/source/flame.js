import { update, watch } from "../app/state.js";
import { button } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { sourceLine } from "../ui/format.js";
import { greatest, ratio, sum } from "../ui/numbers.js";

/** @import { Call } from "../api.js" */
/** @import { CurrentCosts } from "../trace/costs.js" */
/** @import { Program } from "../trace/program.js" */

/** @typedef {{ call: Call, start: number, rows: number[] }} Box */

/** A narrower box would be less than a pixel wide. */
const LEAST_SHARE = 0.002;

/**
 * Each call with the cycles to its left, and its rows with those of all that is inlined into it.
 * @param {Call[]} calls
 */
function layOut(calls) {
  /** @type {Box[]} */
  const path = [];
  const free = [0];
  return calls.map((call) => {
    const start = free[call.depth] ?? 0;
    free.splice(call.depth, Infinity, start + call.inclusive_cycles, start);
    const box = { call, start, rows: [] };
    path.splice(call.depth, Infinity, box);
    for (const holder of path) for (const row of call.rows) holder.rows.push(row);
    return box;
  });
}

/** The inline stacks, each function under its caller and as wide as its cost. */
export class FlameGraph {
  #graph = el("div", "flame");
  #reset = button("Show all", "Leave the function that is zoomed to", () => this.#draw());
  /** @type {Box[]} */
  #boxes = [];
  /** @type {Map<Box, HTMLElement>} */
  #drawn = new Map();
  #program;
  #costs;

  /** @param {Program} program @param {CurrentCosts} costs @param {AbortSignal} signal */
  constructor(program, costs, signal) {
    this.#program = program;
    this.#costs = costs;
    const hint = el("span", "faint spacer clipped", "double-click to zoom");
    const header = el("header", "", el("h2", "", "Inline stacks"), hint, this.#reset);
    this.node = el(
      "section",
      { class: "flame-pane", "aria-label": "Flame graph" },
      header,
      el("div", "flame-scroll", this.#graph),
    );
    costs.watch(() => {
      this.#boxes = layOut(costs.value.calls);
      this.#draw();
    });
    watch(["instruction"], () => this.#markSelection(), signal);
  }

  /** @param {Box} [root] The box that fills the width. */
  #draw(root) {
    const from = root?.start ?? 0;
    const length =
      root?.call.inclusive_cycles ?? sum(this.#boxes.map((box) => box.call.self_cycles));
    this.#drawn.clear();
    for (const box of this.#boxes) {
      const left = Math.max(0, ratio(box.start - from, length));
      const width = Math.min(1, ratio(box.start + box.call.inclusive_cycles - from, length)) - left;
      if (width >= LEAST_SHARE) this.#drawn.set(box, this.#element(box, left, width));
    }
    const depth = greatest([...this.#drawn.keys()].map((box) => box.call.depth + 1));
    fill(this.#graph, [...this.#drawn.values()]).style.setProperty("--depth", String(depth));
    this.#reset.hidden = !root;
    this.#markSelection();
  }

  /** @param {Box} box @param {number} left @param {number} width */
  #element(box, left, width) {
    const {
      function: name,
      label,
      called_from,
      depth,
      self_cycles,
      self_share,
      inclusive_share: share,
    } = box.call;
    const { total_cycles } = this.#costs.value;
    const line = called_from && this.#program.lineOf(called_from);
    const title = [
      name,
      `${share} in all, ${self_share} its own`,
      line && `inlined at ${sourceLine(line)}`,
    ];
    const select = () => {
      const [row = 0] = this.#costs.ranked(box.rows);
      update({ instruction: this.#program.placeOf(row), line, at: null });
    };
    const props = {
      type: "button",
      title: title.filter(Boolean).join("\n"),
      onclick: select,
      ondblclick: () => this.#draw(box),
      "--left": left,
      "--width": width,
      "--depth": depth,
      "--heat": Math.sqrt(ratio(self_cycles, total_cycles)),
    };
    return el("button", props, el("span", "", label, " ", el("small", "", share)));
  }

  #markSelection() {
    for (const [{ rows }, node] of this.#drawn)
      node.ariaCurrent = String(rows.includes(this.#program.selectedRow));
  }
}
