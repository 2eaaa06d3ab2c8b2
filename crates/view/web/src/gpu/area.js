// Values in equal columns of a span, as an area under a line.

import { lengthOf } from "../chart/viewport.js";
import { clamp } from "../ui/numbers.js";

/** @import { Span } from "../app/url.js" */
/** @import { Band, Pen, Style } from "../chart/pen.js" */

/**
 * The value of the column that holds a cycle. It is NaN where there is none.
 * @param {number[]} values
 * @param {Span} span
 * @param {number} cycle
 */
export const valueAt = (values, span, cycle) =>
  values[Math.floor(((cycle - span.from) / lengthOf(span)) * values.length)] ?? Number.NaN;

/**
 * Columns whose value is NaN are left empty.
 * @param {Pen} pen
 * @param {number[]} values
 * @param {Span} span
 * @param {[least: number, most: number]} scale The values at the band's bottom and top.
 * @param {Band} band
 * @param {{ pale: Style, solid: string }} paints For the area and for the line.
 */
export function paintArea(pen, values, span, [least, most], { top, height }, paints) {
  const { context } = pen;
  const cycles = lengthOf(span) / values.length;
  /** @param {number} column */
  const x = (column) => clamp(pen.x(span.from + column * cycles), -2, pen.width + 2);
  /** @param {number} value */
  const y = (value) => top + height * (1 - (value - least) / (most - least || 1));
  const [edge, area] = [new Path2D(), new Path2D()];
  for (const [column, value] of values.entries()) {
    const [before = Number.NaN, after = Number.NaN] = [values[column - 1], values[column + 1]];
    if (Number.isNaN(value) || (value === before && value === after)) continue;
    if (Number.isNaN(before)) {
      edge.moveTo(x(column), y(value));
      area.moveTo(x(column), y(0));
    }
    for (const path of [edge, area])
      for (const side of [column, column + 1]) path.lineTo(x(side), y(value));
    if (Number.isNaN(after)) area.lineTo(x(column + 1), y(0));
  }
  Object.assign(context, { fillStyle: paints.pale, strokeStyle: paints.solid, lineWidth: 1.25 });
  context.fill(area);
  context.stroke(edge);
}
