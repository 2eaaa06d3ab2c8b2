// The axis above a chart, the map of the whole dispatch above that, and the measured span.

import { count, whole } from "../ui/format.js";
import { clamp } from "../ui/numbers.js";
import { Pen } from "./pen.js";
import { lengthOf } from "./viewport.js";

/** @import { Span } from "../app/url.js" */

export const MAP_HEIGHT = 10;
export const RULER_HEIGHT = 30;

const AXIS = { top: MAP_HEIGHT, height: RULER_HEIGHT - MAP_HEIGHT };

/** Round numbers of cycles, far enough apart for their labels. @param {Pen} pen */
export function ticks({ window, pixelsPerCycle, characterWidth }) {
  const least = Math.max(1, (whole(window.to).length * characterWidth + 48) / pixelsPerCycle);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const first = Math.floor(window.from / step);
  const length = Math.floor(window.to / step) - first + 1;
  return Array.from({ length }, (_, index) => (first + index) * step);
}

/** @param {Pen} pen @param {Span} bounds @param {Span | null} span */
export function paintRuler(pen, bounds, span) {
  const { palette, width, window } = pen;
  pen.rectangle(palette.surface, 0, width, { top: 0, height: RULER_HEIGHT });
  pen.rectangle(palette.border, 0, width, { top: RULER_HEIGHT - 1, height: 1 });
  const [taken, takenTo] = span && pen.shows(span.from, span.to) ? paintLength(pen, span) : [0, 0];
  for (const cycle of ticks(pen)) {
    const [left, text] = [pen.x(cycle), whole(cycle)];
    const right = left + 5 + text.length * pen.characterWidth;
    if (left < 0 || (left < takenTo && right > taken)) continue;
    pen.rectangle(palette.border, left, 1, { top: MAP_HEIGHT + 3, height: AXIS.height - 3 });
    if (right <= width) pen.text(palette.faint, text, left + 5, MAP_HEIGHT + AXIS.height / 2);
  }
  const map = new Pen(pen.context, bounds, width);
  const strip = { top: 3, height: 4 };
  const [left, thumb] = map.extent(window.from, window.to);
  map.rectangle(palette.grid, 0, width, strip);
  if (lengthOf(window) < lengthOf(bounds)) {
    map.rectangle(palette.accent, Math.min(left, width - 5), Math.max(thumb, 5), strip);
  }
}

/**
 * @param {Pen} pen
 * @param {Span} span
 * @returns {[number, number]} Where its text starts and ends.
 */
function paintLength(pen, span) {
  const text = count(lengthOf(span), "cycle");
  const [left, width] = pen.extent(span.from, span.to);
  const needed = text.length * pen.characterWidth + 12;
  const start = clamp(left + (width - needed) / 2, 0, pen.width - needed);
  pen.rectangle(pen.palette.selected, left, width, AXIS);
  pen.rectangle(pen.palette.accent, start, needed, { top: AXIS.top + 2, height: AXIS.height - 4 });
  pen.text(pen.palette.surface, text, start + 6, AXIS.top + AXIS.height / 2);
  return [start, start + needed];
}

/**
 * Dims all that is outside the span.
 * @param {Pen} pen
 * @param {Span} span
 * @param {number} height
 */
export function paintSpan(pen, { from, to }, height) {
  const all = { top: 0, height };
  pen.faded(0.55, () => {
    pen.block(pen.palette.surface, -Infinity, from, all);
    pen.block(pen.palette.surface, to, Infinity, all);
  });
  for (const edge of [from, to]) pen.block(pen.palette.accent, edge, edge, all);
}
