// The curves over time, each in a row of its own.

import { el, fill } from "../ui/dom.js";
import { whole } from "../ui/format.js";
import { greatest, sum } from "../ui/numbers.js";
import { factSheet } from "../ui/tooltip.js";
import { paintArea, valueAt } from "./area.js";
import { curvesOf, partsOf } from "./curves.js";
import { flawFact, flawsAt, paintFlaws } from "./flaws.js";

/** @import { Gpu } from "../api.js" */
/** @import { Band, Pen } from "../chart/pen.js" */
/** @import { Point } from "../chart/stage.js" */
/** @import { Curve } from "./curves.js" */
/** @import { Formula } from "./formula.js" */

const LEAST_HEIGHT = 38;
/** A stack of layers takes the room of so many plain rows. */
const STACK_ROWS = 2;

/** @param {Curve} curve @returns {[least: number, most: number]} */
function scaleOf({ values }) {
  const known = values.filter(Number.isFinite);
  return [0 - greatest(known.map((value) => -value)), greatest(known)];
}

export class SeriesChart {
  /** @type {HTMLElement[]} */
  labels = [];
  #gpu;
  /** @type {Formula[]} */
  #formulas = [];
  /** @type {Curve[]} */
  #curves = [];
  /** @type {HTMLElement[]} */
  #scales = [];

  /** @param {Gpu} gpu */
  constructor(gpu) {
    this.#gpu = gpu;
    this.showFormulas([]);
  }

  /** Makes its labels anew. @param {Formula[]} formulas */
  showFormulas(formulas) {
    this.#formulas = formulas;
    const curves = curvesOf(this.#gpu, formulas);
    this.#scales = curves.map(() => el("span", "faint clipped"));
    this.labels = curves.map(({ name, doubt, meaning }, row) => {
      const title = [name, meaning && `: ${meaning}`, doubt && ` is doubtful: ${doubt}`].join("");
      const text = el(
        "span",
        "series-name",
        el("span", { class: "clipped", title }, doubt ? `? ${name}` : name),
        this.#scales[row],
      );
      return el("div", row ? "starts-group" : "", el("span", ""), text);
    });
    this.show(this.#gpu);
  }

  /** @param {Gpu} gpu */
  show(gpu) {
    [this.#gpu, this.#curves] = [gpu, curvesOf(gpu, this.#formulas)];
    for (const [row, curve] of this.#curves.entries()) {
      const [[least, most], scale] = [scaleOf(curve), this.#scales[row]];
      if (scale) fill(scale, `${least ? curve.format(least) : 0} to ${curve.format(most)}`);
    }
  }

  /** @param {number} room */
  heights(room) {
    const rows = this.#curves.map(({ layers }) => (layers ? STACK_ROWS : 1));
    const each = Math.floor(room / sum(rows));
    return rows.map((share) => share * Math.max(LEAST_HEIGHT, each));
  }

  /** @param {Pen} pen @param {number} row @param {Band} band */
  paint(pen, row, band) {
    const curve = this.#curves[row];
    if (curve) this.#paintCurve(pen, curve, band);
    paintFlaws(pen, this.#gpu.flaws, band);
  }

  /** @param {Pen} pen @param {Curve} curve @param {Band} band */
  #paintCurve(pen, curve, { top, height }) {
    const [scale, band] = [scaleOf(curve), { top: top + 6, height: height - 7 }];
    const { solid, hatch, pale } = pen.palette[curve.hue];
    if (!curve.layers) return paintArea(pen, curve.values, this.#gpu, scale, band, { solid, pale });
    const fills = [solid, hatch, pale, pen.palette.idle.solid];
    // From the top down, each layer hides the part of the one before that is not its own.
    let tops = curve.values;
    for (const [layer, { values }] of [...curve.layers.entries()].reverse()) {
      const paints = { pale: fills[layer] ?? pale };
      paintArea(pen, tops, this.#gpu, scale, band, paints);
      tops = tops.map((stacked, column) => stacked - (values[column] ?? 0));
    }
  }

  /** @param {Point} point */
  describe({ cycle }) {
    return this.#valuesOf(this.#curves, cycle);
  }

  /** @param {number} row @param {number} cycle */
  describeRow(row, cycle) {
    return this.#valuesOf(this.#curves.slice(row, row + 1), cycle);
  }

  /** @param {Curve[]} curves @param {number} cycle */
  #valuesOf(curves, cycle) {
    /** @type {[string, string][]} */
    const facts = curves.flatMap(partsOf).map(({ name, doubt, values, format }) => {
      const value = valueAt(values, this.#gpu, cycle);
      return [
        doubt ? `${name} (doubtful)` : name,
        Number.isNaN(value) ? "no value" : format(value),
      ];
    });
    return factSheet(`Cycle ${whole(cycle)}`, [
      ...facts,
      flawFact(flawsAt(this.#gpu.flaws, cycle)),
    ]);
  }

  pick() {}
}
