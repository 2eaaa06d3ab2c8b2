import { SIDES } from "../app/dispatches.js";
import { state, update, watch } from "../app/state.js";
import { instructionText } from "../listing/instruction-text.js";
import { button, buttonGroup } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { fileName, hex } from "../ui/format.js";
import { bar, isWait, kindLook } from "../ui/kinds.js";
import { greatest, ratio } from "../ui/numbers.js";
import { traceLink } from "../ui/sections.js";
import { pane } from "../ui/split.js";
import { VirtualList } from "../ui/virtual-list.js";

/** @import { Alignment, SideName } from "../api.js" */
/** @import { Program } from "../trace/program.js" */

/** @typedef {Record<SideName, { program: Program, dispatch: string, path: string }>} Sides */

/** The two listings with their instructions paired, and the cycles per wave of each. */
export class PairedListings {
  #alignment;
  #sides;
  #longestBar;
  /** The selected line, or -1. */
  #selected = -1;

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
    /** @param {number} step */
    const go = (step) =>
      this.#select(ranked[Math.max(0, ranked.indexOf(this.#selected) + step)] ?? this.#selected);
    const links = el("span", "trace-links");
    const follow = () => {
      const [side, place] = state.in_a
        ? /** @type {const} */ (["a", state.in_a])
        : /** @type {const} */ (["b", state.in_b]);
      this.#selected = place ? alignment[side].indexOf(sides[side].program.rowOf(place)) : -1;
      fill(
        links,
        SIDES.map((side) => this.#traceLink(side)),
      );
      list.refresh();
      list.reveal(this.#selected < 0 ? (ranked[0] ?? 0) : this.#selected);
    };
    watch(["in_a", "in_b"], follow, signal);

    const toolbar = el(
      "div",
      "toolbar",
      el("h2", "", "Side by side"),
      el("span", "faint", alignment.caption),
      el("span", "spacer"),
      links,
      buttonGroup(
        "Changes",
        button("‹", "To the next greater change", () => go(-1)),
        button("Next change ›", "From the greatest change down", () => go(1)),
      ),
    );
    const [a, b] = SIDES.map((side) =>
      el(
        "b",
        { class: "clipped", title: sides[side].path },
        `${side.toUpperCase()} · ${fileName(sides[side].path)}`,
      ),
    );
    this.node = pane(
      "Side by side",
      toolbar,
      el("div", "pair titles", a, el("span", "pair-growth", "change"), b),
      list.node,
    );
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

  /** @param {SideName} side */
  #traceLink(side) {
    const instruction = this.#placeOf(this.#selected, side);
    const { dispatch } = this.#sides[side];
    return (
      instruction &&
      traceLink({ capture: side, dispatch, instruction }, `Trace in ${side.toUpperCase()}`)
    );
  }

  /** @param {number} index */
  #line(index) {
    const [a, b] = SIDES.map((side) => this.#half(index, side));
    const growth = this.#alignment.texts[index]?.[2];
    const node = el(
      "div",
      "pair",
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
