import { watch } from "../app/state.js";
import { watchTheme } from "../app/theme.js";
import { el, fill, oncePerFrame, onResize, scrollToShow } from "../ui/dom.js";
import { clamp, partitionPoint } from "../ui/numbers.js";
import { followPointer } from "./gestures.js";
import { Pen } from "./pen.js";
import { paintRuler, paintSpan, RULER_HEIGHT, ticks } from "./ruler.js";
import { lengthOf, padded } from "./viewport.js";

/** @import { Span } from "../app/url.js" */
/** @import { Child } from "../ui/dom.js" */
/** @import { Band } from "./pen.js" */
/** @import { Viewport } from "./viewport.js" */

/**
 * A place on a chart. `y` counts from the top of its row, and `reach` is a few pixels in cycles.
 * @typedef {{ row: number, cycle: number, y: number, height: number, reach: number }} Point
 */

/**
 * What is drawn on a stage.
 * @typedef {object} Chart
 * @property {HTMLElement[]} labels One for each row.
 * @property {(room: number) => number[]} heights Of the rows, given that of the screen.
 * @property {(pen: Pen, row: number, band: Band) => void} paint
 * @property {(point: Point) => Child} describe For the tooltip.
 * @property {(point: Point) => void} pick
 */

/** @typedef {Span & { width: number, first: number, count: number }} Coverage */

const MOST_COLUMNS = 4096;
const MOST_ROWS = 256;
const SPARE_ROWS = 4;
const SPARE_WIDTH = 0.25;
const REACH_PIXELS = 3;

/**
 * Labelled rows on a canvas as large as the screen, under a ruler. It sends `move` when it pans,
 * zooms, scrolls or changes size.
 */
export class Stage extends EventTarget {
  canvas = el("canvas", { role: "img" });
  width = 0;
  /** The span being measured, until the pointer lets go. @type {Span | null} */
  draggedSpan = null;
  repaint = oncePerFrame(() => this.#paint());
  /** Where each row starts, and then where the last ends. @type {number[]} */
  #tops = [];
  #height = 0;
  #rulerHeight;
  #corner;
  #labels = el("div", "labels");
  /** @type {number | undefined} */
  #markedCycle;

  /**
   * @param {Chart} chart
   * @param {Viewport} viewport
   * @param {{ label: string, hasRuler: boolean }} options
   * @param {AbortSignal} signal
   */
  constructor(chart, viewport, { label, hasRuler }, signal) {
    super();
    this.chart = chart;
    this.viewport = viewport;
    this.canvas.ariaLabel = label;
    this.#rulerHeight = hasRuler ? RULER_HEIGHT : 0;
    this.#corner =
      hasRuler && el("div", { class: "corner", "--height": `${RULER_HEIGHT}px` }, "cycles");
    this.node = el(
      "div",
      "stage",
      fill(this.#labels, this.#corner, chart.labels),
      el("div", "plot", this.canvas),
    );
    this.node.addEventListener("scroll", () => this.#moved());
    viewport.addEventListener("move", () => this.#moved(), { signal });
    // Moving to a screen of another density resizes the window, though maybe not this.
    addEventListener("resize", () => this.layOut(), { signal });
    onResize(this.node, () => this.layOut(), signal);
    watchTheme(this.repaint, signal);
    watch([viewport.spanKey], this.repaint, signal);
    followPointer(this);
  }

  get canScroll() {
    return this.node.scrollHeight > this.node.clientHeight;
  }

  /** @param {number} x */
  cycleAt(x) {
    const { shown } = this.viewport;
    return shown.from + (x / this.width) * lengthOf(shown);
  }

  /** @param {MouseEvent} event @returns {Point | null} */
  pointAt({ offsetX, offsetY }) {
    const y = offsetY + this.node.scrollTop;
    const row = this.#rowAt(y);
    const { top, height } = this.#band(row);
    if (offsetY < this.#rulerHeight || y >= top + height) return null;
    const reach = this.cycleAt(REACH_PIXELS) - this.cycleAt(0);
    return { row, cycle: this.cycleAt(offsetX), y: y - top, height, reach };
  }

  /** For when the chart has other rows than before. */
  relabel() {
    fill(this.#labels, this.#corner, this.chart.labels);
    this.layOut();
  }

  /**
   * Highlights the label of `row`, if it has one, and draws a line down at `cycle`.
   * @param {number} row
   * @param {number} [cycle]
   */
  mark(row, cycle) {
    for (const [index, label] of this.chart.labels.entries())
      label.classList.toggle("selected", index === row);
    this.#markedCycle = cycle;
    this.repaint();
  }

  /** @param {number} row */
  reveal(row) {
    const { top, height } = this.#band(row);
    scrollToShow(this.node, top - this.#rulerHeight, height, this.#height - this.#rulerHeight);
  }

  /**
   * What to ask for so as to fill the screen and a margin, or null if `have` already does.
   * @param {Coverage | null} have
   * @returns {Coverage | null}
   */
  lacking(have) {
    if (!this.width) return null;
    const { window, bounds } = this.viewport;
    const [first, last] = this.#rowsOnScreen();
    const margin = padded(window, SPARE_WIDTH);
    const from = Math.floor(Math.max(margin.from, bounds.from));
    const to = Math.ceil(Math.min(margin.to, bounds.to));
    const width = clamp(Math.round((this.width * (to - from)) / lengthOf(window)), 1, MOST_COLUMNS);
    const isCovered =
      have &&
      have.from <= window.from &&
      have.to >= window.to &&
      have.first <= first &&
      have.first + have.count > last &&
      Math.abs((have.width * (to - from)) / (width * lengthOf(have)) - 1) < 0.01;
    if (isCovered) return null;
    const start = Math.max(0, first - SPARE_ROWS);
    const end = Math.min(last + 1 + SPARE_ROWS, this.chart.labels.length, start + MOST_ROWS);
    return { from, to, width, first: start, count: end - start };
  }

  /** @param {number} y */
  #rowAt(y) {
    const rows = this.chart.labels.length;
    return Math.max(0, partitionPoint(rows, (row) => this.#band(row).top <= y) - 1);
  }

  /** @param {number} row */
  #band(row) {
    const [top = 0, bottom = 0] = [this.#tops[row], this.#tops[row + 1]];
    return { top, height: bottom - top };
  }

  /** @returns {[first: number, last: number]} */
  #rowsOnScreen() {
    const { scrollTop } = this.node;
    return [this.#rowAt(scrollTop + this.#rulerHeight), this.#rowAt(scrollTop + this.#height)];
  }

  /** Asks the chart for its heights again. */
  layOut() {
    this.#height = this.node.clientHeight;
    this.#tops = [this.#rulerHeight];
    for (const [row, height] of this.chart.heights(this.#height - this.#rulerHeight).entries()) {
      this.#tops.push(this.#band(row).top + height);
      this.chart.labels[row]?.style.setProperty("--height", `${height}px`);
    }
    this.canvas.style.height = `${this.#height}px`;
    this.width = this.canvas.clientWidth;
    this.canvas.width = Math.round(this.width * devicePixelRatio);
    this.canvas.height = Math.round(this.#height * devicePixelRatio);
    this.#paint();
    this.#moved();
  }

  #moved() {
    this.repaint();
    this.dispatchEvent(new Event("move"));
  }

  #paint() {
    const { canvas, width } = this;
    const context = canvas.getContext("2d");
    if (!context || !width) return;
    context.reset();
    context.scale(canvas.width / width, canvas.height / this.#height);
    const pen = new Pen(context, this.viewport.shown, width);
    for (const cycle of ticks(pen))
      pen.block(pen.palette.grid, cycle, cycle, { top: 0, height: this.#height });
    const [first, last] = this.#rowsOnScreen();
    for (let row = first; row <= last; row++) {
      const { top, height } = this.#band(row);
      const band = { top: top - Math.round(this.node.scrollTop), height };
      if (this.chart.labels[row]?.classList.contains("starts-group")) {
        pen.rectangle(pen.palette.border, 0, width, { top: band.top, height: 1 });
      }
      this.chart.paint(pen, row, band);
    }
    const marked = this.#markedCycle;
    if (marked !== undefined)
      pen.block(pen.palette.text, marked, marked, { top: 0, height: this.#height });
    const span = this.draggedSpan ?? this.viewport.span;
    if (span) paintSpan(pen, span, this.#height);
    if (this.#rulerHeight) paintRuler(pen, this.viewport.bounds, span);
  }
}

/**
 * Labels for rows. The first of each group has a line above it.
 * @param {{ group: string, name: Child }[]} rows
 */
export const rowLabels = (rows) =>
  rows.map(({ group, name }, row) => {
    const isFirst = group !== rows[row - 1]?.group;
    const props = isFirst && row ? "starts-group" : "";
    return el("div", props, el("span", "faint clipped", group), el("span", "", name));
  });
