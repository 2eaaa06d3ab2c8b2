// Occupancy and the streamed or derived counters over time.

import { lengthOf } from "../chart/viewport.js";
import { el, fill } from "../ui/dom.js";
import { amount, whole } from "../ui/format.js";
import { clamp, greatest } from "../ui/numbers.js";
import { factSheet } from "../ui/tooltip.js";

/** @import { Curve, Gpu } from "../api.js" */
/** @import { Span } from "../app/url.js" */
/** @import { Paints } from "../chart/palette.js" */
/** @import { Band, Pen } from "../chart/pen.js" */
/** @import { Point } from "../chart/stage.js" */

/** @type {Record<string, import("../ui/kinds.js").Hue>} */
const UNIT_HUES = {
  MFMA: "matrix",
  VALU: "valu",
  LDS: "lds",
  VMEM: "vmem",
  FLAT: "vmem",
  SCA: "salu",
};

/**
 * Utilisations come first, as they say more than the counts behind them.
 * @param {Gpu} gpu
 * @returns {Curve[]}
 */
function seriesOf({ occupancy, counters }) {
  const sorted = counters.toSorted(
    (one, other) => Number(other.is_utilisation) - Number(one.is_utilisation),
  );
  const waves = { name: "Waves per SIMD", is_utilisation: false, unit: "", doubt: null };
  return [{ ...waves, values: occupancy }, ...sorted];
}

/**
 * The value of a column that holds a cycle.
 * @param {number[]} values
 * @param {Span} span
 * @param {number} cycle
 */
export const valueAt = (values, span, cycle) =>
  values[Math.floor(((cycle - span.from) / lengthOf(span)) * values.length)];

/**
 * @param {Pen} pen
 * @param {number[]} values
 * @param {Span} span
 * @param {number} full The value that fills the band.
 * @param {Band} band
 * @param {Paints} paints
 */
export function paintArea(pen, values, span, full, { top, height }, paints) {
  const { context } = pen;
  const cycles = lengthOf(span) / values.length;
  const edge = new Path2D();
  for (const [column, value] of values.entries()) {
    if (value === values[column - 1] && value === values[column + 1]) continue;
    const y = top + height * (1 - value / (full || 1));
    for (const side of [column, column + 1])
      edge.lineTo(clamp(pen.x(span.from + side * cycles), -2, pen.width + 2), y);
  }
  const area = new Path2D(edge);
  for (const cycle of [span.to, span.from])
    area.lineTo(clamp(pen.x(cycle), -2, pen.width + 2), top + height);
  Object.assign(context, { fillStyle: paints.pale, strokeStyle: paints.solid, lineWidth: 1.25 });
  context.fill(area);
  context.stroke(edge);
}

export class SeriesChart {
  #gpu;
  #series;
  #scales;

  /** @param {Gpu} gpu */
  constructor(gpu) {
    this.#gpu = gpu;
    this.#series = seriesOf(gpu);
    this.#scales = this.#series.map(() => el("span", "faint"));
    this.labels = this.#series.map(({ name, doubt }, row) => {
      const title = doubt ? `${name} is doubtful: ${doubt}` : name;
      const text = el(
        "span",
        "series-name",
        el("span", { class: "clipped", title }, doubt ? `? ${name}` : name),
        this.#scales[row],
      );
      return el("div", row ? "starts-group" : "", el("span", ""), text);
    });
    this.show(gpu);
  }

  /** @param {Gpu} gpu */
  show(gpu) {
    [this.#gpu, this.#series] = [gpu, seriesOf(gpu)];
    for (const [row, scale] of this.#scales.entries())
      fill(scale, `0 to ${this.#text(row, this.#full(row))}`);
  }

  /** @param {number} row */
  #full(row) {
    const { values = [], is_utilisation } = this.#series[row] ?? {};
    return is_utilisation ? Math.ceil(10 * greatest(values)) / 10 : Math.ceil(greatest(values));
  }

  /** @param {number} row @param {number} value */
  #text(row, value) {
    const { is_utilisation, unit = "" } = this.#series[row] ?? {};
    return is_utilisation ? `${amount(100 * value)}% busy` : amount(value) + unit;
  }

  /** @param {number} room */
  heights(room) {
    return this.labels.map(() => Math.max(38, Math.floor(room / this.labels.length)));
  }

  /** @param {Pen} pen @param {number} row @param {Band} band */
  paint(pen, row, { top, height }) {
    const { values = [], name = "" } = this.#series[row] ?? {};
    const paints = pen.palette[row ? (UNIT_HUES[name] ?? "other") : "salu"];
    paintArea(
      pen,
      values,
      this.#gpu,
      this.#full(row),
      { top: top + 6, height: height - 7 },
      paints,
    );
  }

  /** @param {Point} point */
  describe({ cycle }) {
    /** @type {[string, string][]} */
    const values = this.#series.map(({ name, doubt, values }, row) => [
      doubt ? `${name} (doubtful)` : name,
      this.#text(row, valueAt(values, this.#gpu, cycle) ?? 0),
    ]);
    return factSheet(`Cycle ${whole(cycle)}`, values);
  }

  pick() {}
}
