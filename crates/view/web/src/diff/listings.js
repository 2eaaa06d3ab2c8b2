import { showHint } from "../app/banner.js";
import { SIDES } from "../app/dispatches.js";
import { state, update, watch } from "../app/state.js";
import { instructionText } from "../listing/instruction-text.js";
import { rowTest } from "../trace/matching.js";
import { button, buttonGroup, searchField } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { hex, whole } from "../ui/format.js";
import { bar, isWait, kindLook } from "../ui/kinds.js";
import { greatest, ratio } from "../ui/numbers.js";
import { traceLink } from "../ui/sections.js";
import { pane } from "../ui/split.js";
import { VirtualList } from "../ui/virtual-list.js";

/** @import { Alignment, SideName } from "../api.js" */
/** @import { Program } from "../trace/program.js" */
/** @import { Half } from "./pair.js" */

/** @typedef {Record<SideName, { program: Program, page: Half["page"], label: string, title: string }>} Sides */

/** The two listings with their instructions paired, and the cycles per wave of each. */
export class PairedListings {
  #alignment;
  #sides;
  #longestBar;
  /** The selected line, or -1. */
  #selected = -1;
  /** The lines that the search finds, in the order in which it visits them. @type {Set<number>} */
  #matches = new Set();

  /** @param {Alignment} alignment @param {Sides} sides @param {AbortSignal} signal */
  constructor(alignment, sides, signal) {
    this.#alignment = alignment;
    this.#sides = sides;
    this.#longestBar = greatest([...alignment.a_cycles_per_wave, ...alignment.b_cycles_per_wave]);
    const list = new VirtualList("Paired instructions", (index) => this.#line(index), signal);
    list.setLength(alignment.a.length);
    list.onClick((index) => this.#select(index));
    list.onArrowKeys(
      () => this.#selected,
      (index) => this.#select(index),
    );

    const { ranked } = alignment;
    const links = el("span", "trace-links");
    const found = el("output", { class: "faint", "aria-label": "Matches" });
    const showCount = () => {
      const position = [...this.#matches].indexOf(this.#selected) + 1;
      const total = whole(this.#matches.size);
      const text = position ? `${whole(position)} of ${total}` : `${total} found`;
      fill(found, state.diff_search.trim() && text);
    };
    const find = () => {
      this.#matches = new Set(this.#matchingLines());
      showCount();
      list.refresh();
      const [first] = this.#matches;
      if (first !== undefined) list.reveal(first);
    };
    const follow = () => {
      const [side, place] = state.in_a
        ? /** @type {const} */ (["a", state.in_a])
        : /** @type {const} */ (["b", state.in_b]);
      this.#selected = place ? alignment[side].indexOf(sides[side].program.rowOf(place)) : -1;
      fill(
        links,
        SIDES.map((side) => this.#traceLink(side)),
      );
      showCount();
      list.refresh();
      const [first = ranked[0] ?? 0] = this.#matches;
      list.reveal(this.#selected < 0 ? first : this.#selected);
    };
    watch(["diff_search"], find, signal);
    watch(["in_a", "in_b"], follow, signal);

    const search = searchField("diff_search", "Search both listings", signal);
    search.addEventListener("keydown", ({ key, shiftKey }) => {
      if (key === "Enter") this.#step([...this.#matches], shiftKey ? -1 : 1, "match");
    });
    const steps = [
      button("‹", "To the next greater change", () => this.#step(ranked, -1, "change")),
      button("Next change ›", "From the greatest change down", () =>
        this.#step(ranked, 1, "change"),
      ),
    ];
    // What comes and goes is last, so that no button moves from under the pointer.
    const toolbar = el(
      "div",
      "toolbar",
      el("h2", "", "Side by side"),
      buttonGroup("Changes", steps),
      search,
      found,
    );
    const footer = el(
      "div",
      "footer pair-footer",
      el("span", "faint clipped spacer", alignment.caption),
      links,
    );
    const [a, b] = SIDES.map((side) =>
      el("b", { class: "clipped", title: sides[side].title }, sides[side].label),
    );
    this.node = pane(
      "Side by side",
      toolbar,
      el("div", "pair titles", a, el("span", "pair-growth", "change"), b),
      list.node,
      footer,
    );
  }

  /** The lines that the search finds on either side, from the greatest change down. */
  #matchingLines() {
    const alignment = this.#alignment;
    const tests = SIDES.map((side) => {
      const finds = rowTest(this.#sides[side].program, state.diff_search);
      return (/** @type {number} */ line) => finds(alignment[side][line] ?? -1);
    });
    const lines = new Set([...alignment.ranked, ...alignment.a.keys()]);
    return [...lines].filter((line) => tests.some((test) => test(line)));
  }

  /** @param {number} index @param {SideName} side */
  #placeOf(index, side) {
    const row = this.#alignment[side][index] ?? null;
    return row === null ? null : this.#sides[side].program.placeOf(row);
  }

  /** @param {number} index */
  #select(index) {
    update({ in_a: this.#placeOf(index, "a"), in_b: this.#placeOf(index, "b") });
  }

  /** @param {number[]} lines @param {1 | -1} direction @param {string} noun What each line is. */
  #step(lines, direction, noun) {
    const position = lines.indexOf(this.#selected);
    const line = lines[position < 0 ? 0 : position + direction];
    if (line !== undefined) this.#select(line);
    else
      showHint(
        lines.length
          ? `This is the ${direction > 0 ? "last" : "first"} ${noun}.`
          : `There is no ${noun}.`,
      );
  }

  /** @param {SideName} side */
  #traceLink(side) {
    const instruction = this.#placeOf(this.#selected, side);
    const { page } = this.#sides[side];
    return instruction && traceLink({ ...page, instruction }, `Trace in ${side.toUpperCase()}`);
  }

  /** @param {number} index */
  #line(index) {
    const [a, b] = SIDES.map((side) => this.#half(index, side));
    const growth = this.#alignment.texts[index]?.[2];
    const node = el(
      "div",
      this.#matches.has(index) ? "pair found" : "pair",
      a,
      el("span", `pair-growth ${growth?.startsWith("-") ? "good" : "bad"}`, growth),
      b,
    );
    return Object.assign(node, { ariaSelected: String(index === this.#selected) });
  }

  /** @param {number} index @param {SideName} side */
  #half(index, side) {
    const { a, b } = this.#alignment;
    const row = this.#alignment[side][index] ?? null;
    if (row === null) return el("span", `half absent side-${side}`);
    const { program } = this.#sides[side];
    const cycles = this.#alignment[`${side}_cycles_per_wave`][index] ?? 0;
    const kind = program.code.kind[row];
    const text = program.textOf(row);
    return el(
      "span",
      {
        class: `half side-${side}${a[index] === null || b[index] === null ? " alone" : ""}`,
        title: `${text}\n${program.sourceOf(row)}`,
      },
      el(
        "span",
        `faint${program.code.loop[row] === null ? "" : " in-loop"}`,
        hex(program.placeOf(row).address),
      ),
      el("span", "clipped", instructionText(text)),
      el("span", "number", this.#alignment.texts[index]?.[SIDES.indexOf(side)]),
      bar({
        share: ratio(cycles, this.#longestBar),
        hue: kindLook(kind).hue,
        state: isWait(kind) ? "waiting" : "issuing",
      }),
    );
  }
}
