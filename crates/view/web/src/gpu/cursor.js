// The keyboard's place in the GPU view: a cycle in a row of either chart, and the wave there.

import { isKey, onKeys } from "../app/keys.js";
import { lengthOf, middleOf, padded } from "../chart/viewport.js";
import { el, fill } from "../ui/dom.js";
import { clamp } from "../ui/numbers.js";
import { openWave } from "./units.js";

/** @import { Action } from "../app/keys.js" */
/** @import { Stage } from "../chart/stage.js" */
/** @import { SeriesChart } from "./series.js" */
/** @import { UnitChart, UnitWave } from "./units.js" */

/**
 * @typedef {object} Charts
 * @property {SeriesChart} series
 * @property {UnitChart} units
 * @property {Stage} upper The stage of `series`.
 * @property {Stage} lower The stage of `units`.
 * @property {() => Promise<void>} load Settles when they hold what is on screen.
 */

/** @typedef {{ stage: Stage, row: number, cycle: number, wave: UnitWave | null }} Spot */

const STEPS_PER_SCREEN = 50;
const HINT = "Arrow keys move a cursor that shows values; J goes to a traced unit";

export class Cursor {
  node = el("output", { class: "cursor-values clipped", "aria-label": "At the cursor" });
  /** @type {Spot | null} */
  #spot = null;
  #charts;
  #viewport;

  /** @param {Charts} charts @param {AbortSignal} signal */
  constructor(charts, signal) {
    this.#charts = charts;
    this.#viewport = charts.upper.viewport;
    /** @type {[Action, () => void][]} */
    const moves = [
      ["rowAbove", () => this.#stepRow(-1)],
      ["rowBelow", () => this.#stepRow(1)],
      ["earlier", () => this.#stepInRow(-1)],
      ["later", () => this.#stepInRow(1)],
    ];
    /** @param {KeyboardEvent} event */
    const onArrow = (event) => {
      const move = moves.find(([action]) => isKey(event, action))?.[1];
      const { target } = event;
      if (!move || (target instanceof Element && target.matches("select, .divider"))) return;
      event.preventDefault();
      if (this.#spot) move();
      else this.#goTo(charts.upper, 0);
    };
    addEventListener("keydown", onArrow, { signal });
    onKeys({ waveAbove: () => this.#stepTraced(-1), waveBelow: () => this.#stepTraced(1) }, signal);
    for (const stage of [charts.upper, charts.lower]) {
      const { canvas } = stage;
      canvas.tabIndex = 0;
      canvas.addEventListener("focus", () => {
        if (this.#spot?.stage !== stage && canvas.matches(":focus-visible")) this.#goTo(stage, 0);
      });
    }
    charts.lower.canvas.addEventListener("keydown", (event) => {
      if (isKey(event, "open")) charts.load().then(() => openWave(this.#spot?.wave));
    });
    this.show();
  }

  get isSet() {
    return this.#spot !== null;
  }

  clear() {
    this.#spot = null;
    this.show();
  }

  /** Zooms to its wave, or else in on its cycle. */
  zoom() {
    const { wave, cycle = 0 } = this.#spot ?? {};
    if (wave) this.#viewport.glideTo(padded({ from: wave.begin, to: wave.end }, 0.05));
    else this.#viewport.centre(cycle, lengthOf(this.#viewport.window) / 5);
  }

  /** Marks its place, and says what the charts now hold there. */
  show() {
    const { series, units, upper, lower } = this.#charts;
    const spot = this.#spot;
    for (const stage of [upper, lower])
      stage.mark(spot?.stage === stage ? spot.row : -1, spot?.cycle);
    units.marked = null;
    if (!spot) return void fill(this.node, el("span", "faint", HINT));
    const { stage, row, cycle } = spot;
    if (stage === upper) return void fill(this.node, series.describeRow(row, cycle));
    spot.wave ??=
      units.wavesOf(row).find(({ begin, end }) => begin <= cycle && cycle < end) ?? null;
    units.marked = spot.wave && { row, wave: spot.wave };
    fill(this.node, units.describeRow(row, cycle, spot.wave, "press Enter"));
  }

  /** @param {Stage} stage @param {number} row @param {number} [cycle] @param {UnitWave} [wave] */
  #goTo(stage, row, cycle = this.#cycleOnScreen(), wave) {
    const { window, bounds } = this.#viewport;
    const within = clamp(Math.round(cycle), bounds.from, bounds.to - 1);
    this.#spot = { stage, row, cycle: within, wave: wave ?? null };
    if (within < window.from || within >= window.to) this.#viewport.centre(within);
    stage.canvas.focus({ preventScroll: true });
    stage.reveal(row);
    this.show();
  }

  #cycleOnScreen() {
    const [{ window }, cycle = -Infinity] = [this.#viewport, this.#spot?.cycle];
    return window.from <= cycle && cycle < window.to ? cycle : middleOf(window);
  }

  /** The rows of the lower chart follow those of the upper. @param {1 | -1} direction */
  #stepRow(direction) {
    const { series, units, upper, lower } = this.#charts;
    const above = series.labels.length;
    const now = (this.#spot?.row ?? 0) + (this.#spot?.stage === lower ? above : 0);
    const next = clamp(now + direction, 0, above + units.labels.length - 1);
    if (next < above) this.#goTo(upper, next);
    else this.#goTo(lower, next - above);
  }

  /** @param {1 | -1} direction */
  #stepTraced(direction) {
    const { units, lower } = this.#charts;
    const now = this.#spot?.stage === lower ? this.#spot.row : -1;
    const rows = units.tracedRows;
    const next = direction > 0 ? rows.find((row) => row > now) : rows.findLast((row) => row < now);
    if (next !== undefined) this.#goTo(lower, next);
  }

  /** Goes from wave to wave, or by cycles in a row that shows none. @param {1 | -1} direction */
  #stepInRow(direction) {
    if (!this.#spot) return;
    const { stage, row, wave } = this.#spot;
    const [{ window }, cycle] = [this.#viewport, this.#cycleOnScreen()];
    const waves = stage === this.#charts.lower ? this.#charts.units.wavesOf(row) : [];
    const step = Math.max(1, lengthOf(window) / STEPS_PER_SCREEN);
    if (!waves.length) return this.#goTo(stage, row, cycle + direction * step);
    const { begin = cycle, lane = 0 } = wave ?? {};
    /** @param {UnitWave} other */
    const distance = (other) => other.begin - begin || other.lane - lane;
    const inOrder = waves.toSorted(
      (one, other) => one.begin - other.begin || one.lane - other.lane,
    );
    const next =
      direction > 0
        ? inOrder.find((other) => distance(other) > 0)
        : inOrder.findLast((other) => distance(other) < 0);
    if (next) this.#goTo(stage, row, clamp(cycle, next.begin, next.end - 1), next);
  }
}
