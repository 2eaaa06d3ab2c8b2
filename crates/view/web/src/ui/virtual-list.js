import { el, oncePerFrame, onResize, scrollToShow } from "./dom.js";
import { clamp } from "./numbers.js";

const ROW_HEIGHT = 20;
const SPARE_ROWS = 5;

/** A scrolling list of equally high rows, of which only those on screen exist. */
export class VirtualList {
  #rows = el("div", "virtual-rows");
  #extent = el("div", { class: "virtual-extent", "--row-height": `${ROW_HEIGHT}px` }, this.#rows);
  #length = 0;
  #render;
  /** The rows that exist and are up to date, by index. @type {Map<number, HTMLElement>} */
  #made = new Map();
  #update = oncePerFrame(() => this.#show());
  /** A row to show as soon as the list has a size. @type {number | null} */
  #wanted = null;

  /**
   * @param {string} label
   * @param {(index: number) => HTMLElement} render
   * @param {AbortSignal} signal
   */
  constructor(label, render, signal) {
    this.#render = render;
    const props = { class: "virtual", role: "listbox", tabindex: 0, "aria-label": label };
    this.node = el("div", props, this.#extent);
    this.node.addEventListener("scroll", () => this.#show());
    onResize(this.node, () => this.#show(), signal);
  }

  /** @param {number} length */
  setLength(length) {
    this.#length = length;
    this.#extent.style.height = `${length * ROW_HEIGHT}px`;
    this.refresh();
  }

  get rowsPerPage() {
    return Math.floor(this.node.clientHeight / ROW_HEIGHT);
  }

  /**
   * Scrolls a row into view.
   * @param {number} index
   */
  reveal(index) {
    this.#wanted = index;
    this.#update();
  }

  /** Has the rows made anew, after what they show has changed. */
  refresh() {
    this.#made.clear();
    this.#update();
  }

  #show() {
    if (this.#wanted !== null && this.node.clientHeight) {
      scrollToShow(this.node, this.#wanted * ROW_HEIGHT, ROW_HEIGHT, this.node.clientHeight);
      this.#wanted = null;
    }
    const top = Math.floor(this.node.scrollTop / ROW_HEIGHT);
    const first = clamp(top - SPARE_ROWS, 0, this.#length);
    const end = Math.min(top + this.rowsPerPage + SPARE_ROWS, this.#length);
    const indices = Array.from({ length: end - first }, (_, offset) => first + offset);
    this.#made = new Map(
      indices.map((index) => [index, this.#made.get(index) ?? this.#row(index)]),
    );
    const rows = [...this.#made.values()];
    // Rows that stay are left in place, so that scrolling lays out only the new ones.
    for (const old of [...this.#rows.children]) if (!rows.some((row) => row === old)) old.remove();
    for (const [offset, row] of rows.entries()) {
      if (!row.parentNode) this.#rows.insertBefore(row, this.#rows.children[offset] ?? null);
    }
    this.#rows.style.translate = `0 ${first * ROW_HEIGHT}px`;
    const selected = rows.find((row) => row.ariaSelected === "true");
    this.node.ariaActiveDescendantElement = selected ?? null;
  }

  /** @param {number} index */
  #row(index) {
    const [ariaPosInSet, ariaSetSize] = [String(index + 1), String(this.#length)];
    return Object.assign(this.#render(index), { role: "option", ariaPosInSet, ariaSetSize });
  }

  /**
   * Rows are made anew as the list changes, even between a press and its release;
   * so this goes by the press.
   * @param {(index: number, target: HTMLElement) => void} pressed
   */
  onClick(pressed) {
    this.#rows.addEventListener("mousedown", ({ target, button }) => {
      if (button !== 0 || !(target instanceof HTMLElement)) return;
      const position = target.closest("[role=option]")?.ariaPosInSet;
      this.node.focus();
      if (position) pressed(Number(position) - 1, target);
    });
  }

  /**
   * Has the arrow, page, Home and End keys move a selection.
   * @param {() => number} selected The selected row, or -1.
   * @param {(index: number, direction: number) => void} select
   */
  onArrowKeys(selected, select) {
    this.node.addEventListener("keydown", (event) => {
      const [page, all] = [this.rowsPerPage, this.#length];
      /** @type {Record<string, number>} */
      const moves = {
        ArrowUp: -1,
        ArrowDown: 1,
        PageUp: -page,
        PageDown: page,
        Home: -all,
        End: all,
      };
      const move = moves[event.key];
      if (!move) return;
      event.preventDefault();
      select(clamp(selected() + move, 0, all - 1), Math.sign(move));
    });
  }
}
