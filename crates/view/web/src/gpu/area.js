// Values in equal columns of a span, as an area under a line.

import { paintPicture } from "../chart/picture.js";
import { lengthOf } from "../chart/viewport.js";
import { clamp } from "../ui/numbers.js";

/** @import { Span } from "../app/url.js" */
/** @import { Paints } from "../chart/palette.js" */
/** @import { Band, Pen, Style } from "../chart/pen.js" */

const HALF_LINE = 0.6;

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
 * @param {{ pale: Style, solid?: string }} paints For the area, and for the line if it has one.
 */
export function paintArea(pen, values, span, [least, most], { top, height }, paints) {
  const cycles = lengthOf(span) / values.length;
  /** @param {number} value */
  const y = (value) => top + height * (1 - (value - least) / (most - least || 1));
  /** @param {number} one @param {number} other @param {number} margin */
  const between = (one, other, margin) => ({
    top: Math.min(y(one), y(other)) - margin,
    height: Math.abs(y(one) - y(other)) + 2 * margin,
  });
  // Rectangles, since a browser takes a whole frame to fill one jagged path.
  pen.batched(() => {
    for (let [first, end] = [0, 1]; first < values.length; first = end++) {
      const [value = Number.NaN, before = Number.NaN] = [values[first], values[first - 1]];
      while (values[end] === value) end++;
      const [from, to] = [span.from + first * cycles, span.from + end * cycles];
      if (Number.isNaN(value) || !pen.shows(from, to)) continue;
      pen.block(paints.pale, from, to, between(0, value, 0));
      if (!paints.solid) continue;
      pen.block(paints.solid, from, to, between(value, value, HALF_LINE));
      if (!Number.isNaN(before))
        pen.block(paints.solid, from, from, between(before, value, HALF_LINE));
    }
  });
}

/**
 * The same for one of many low rows, on a scale from 0 to `most`.
 * @param {Pen} pen
 * @param {number[]} values
 * @param {Span} span
 * @param {number} most
 * @param {Band} band
 * @param {Paints} paints
 */
export function paintSmallArea(pen, values, span, most, band, { solidPixel, palePixel }) {
  const [columns, { height }] = [values.length, band];
  paintPicture(pen, { subject: values, columns, span }, band, (pixels) => {
    for (const [x, value] of values.entries()) {
      const edge = height - clamp(Math.round((height * value) / most), value ? 1 : 0, height);
      for (let y = edge; y < height; y++)
        pixels[y * columns + x] = y === edge ? solidPixel : palePixel;
    }
  });
}
