import { state, watch } from "../app/state.js";
import { rowTest } from "../trace/matching.js";
import { searchField } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { whole } from "../ui/format.js";

/** @import { Program } from "../trace/program.js" */

/** The listing's search field, which counts the matches and steps through them. */
export class Search {
  #count = el("output", { class: "faint", "aria-label": "Matches" });
  /** @type {number[]} */
  #order = [];
  /** @type {number[]} */
  #matches = [];
  #program;

  /**
   * @param {Program} program
   * @param {{ reveal(row: number): void, focus(): void }} listing
   * @param {AbortSignal} signal
   */
  constructor(program, listing, signal) {
    this.#program = program;
    const field = searchField("search", "Search the listing", signal);
    this.node = el("div", "search", field, this.#count);
    field.addEventListener("input", () => listing.reveal(this.#matches[0] ?? -1));
    field.addEventListener("keydown", ({ key, shiftKey }) => {
      if (key === "Enter") this.#go(shiftKey ? -1 : 1);
      if (key === "Escape" || key === "ArrowDown") listing.focus();
    });
    watch(["search"], () => this.#find(), signal);
    watch(["instruction"], () => this.#showCount(), signal);
  }

  /** @param {number[]} rows Those to search, in the listing's order. */
  setOrder(rows) {
    this.#order = rows;
    this.#find();
  }

  #find() {
    this.#matches = this.#order.filter(rowTest(this.#program, state.search));
    this.#showCount();
  }

  #showCount() {
    const position = this.#matches.indexOf(this.#program.selectedRow) + 1;
    const total = whole(this.#matches.length);
    fill(
      this.#count,
      state.search.trim() && (position ? `${whole(position)} of ${total}` : `${total} found`),
    );
  }

  /** @param {1 | -1} direction */
  #go(direction) {
    const matches = this.#matches;
    const position = matches.indexOf(this.#program.selectedRow);
    const row = matches.at(
      position < 0 ? Math.min(direction, 0) : (position + direction) % matches.length,
    );
    if (row !== undefined) this.#program.select(row);
  }
}
