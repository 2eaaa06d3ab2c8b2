import { keyHint, onKeys } from "../app/keys.js";
import { state, update, watch } from "../app/state.js";
import { el, fill } from "../ui/dom.js";
import { hex, whole } from "../ui/format.js";

/** @import { Program } from "../trace/program.js" */

/** An address as disassemblers and links write it: `0x0000212c`, `0000212C:` or `4:0x212c`. */
const ADDRESS = /^(?:(\d+):)?(?:0x)?([\da-f]+):?$/;

/** What is searched for, in lower case. */
export const searchText = () => state.search.trim().toLowerCase();

/**
 * A test of whether the search is the address of a row.
 * @param {Program} program
 * @returns {(row: number) => boolean}
 */
export function addressTest({ code }) {
  const [, id, digits] = ADDRESS.exec(searchText()) ?? [];
  const address = Number(`0x${digits}`);
  return (row) => code.address[row] === address && (!id || code.code_object[row] === Number(id));
}

/** Finds instructions by their text, address or source line. */
export class Search {
  #field = el("input", {
    type: "search",
    placeholder: "Search  /",
    "aria-label": "Search the listing",
    title: keyHint("search"),
    spellcheck: "false",
  });
  #count = el("output", { class: "faint", "aria-label": "Matches" });
  node = el("div", "search", this.#field, this.#count);
  /** Each row's text in lower case, made at the first search. @type {string[] | undefined} */
  #texts;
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
    this.#field.addEventListener("input", () => {
      update({ search: this.#field.value });
      if (this.#matches[0] !== undefined) listing.reveal(this.#matches[0]);
    });
    this.#field.addEventListener("keydown", ({ key, shiftKey }) => {
      if (key === "Enter") this.#go(shiftKey ? -1 : 1);
      if (key === "Escape") update({ search: "" });
      if (key === "Escape" || key === "ArrowDown") listing.focus();
    });
    onKeys({ search: () => this.#focus() }, signal);
    watch(["search"], () => this.#find(), signal);
    watch(["instruction"], () => this.#showCount(), signal);
  }

  /** @param {number[]} rows Those to search, in the listing's order. */
  setOrder(rows) {
    this.#order = rows;
    this.#find();
  }

  #focus() {
    this.#field.focus();
    this.#field.select();
  }

  #find() {
    const program = this.#program;
    const [wanted, hasAddress] = [searchText(), addressTest(program)];
    this.#field.value = state.search;
    if (wanted) {
      this.#texts ??= program.code.address.map((address, row) =>
        `${program.textOf(row)}\n${hex(address)}\n${program.sourceOf(row)}`.toLowerCase(),
      );
    }
    /** @param {number} row */
    const isMatch = (row) => hasAddress(row) || this.#texts?.[row]?.includes(wanted);
    this.#matches = wanted ? this.#order.filter(isMatch) : [];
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
