// The lane of shader data that no marker table explains.

import { count, hex, whole } from "../ui/format.js";
import { factSheet } from "../ui/tooltip.js";
import { MARKER_HEIGHT } from "./marks.js";

/** @import { ShaderValue, Track } from "../api.js" */
/** @import { Pen } from "../chart/pen.js" */

/** The label of a value belongs to it, for about so many times the pointer's reach. */
const LABEL_REACHES = 24;

/** A tick for each, and its value where there is room. @param {Pen} pen @param {Track} track @param {number} top */
export function paintValues(pen, { values }, top) {
  const band = { top, height: MARKER_HEIGHT - 1 };
  let paintedTo = -Infinity;
  for (const [index, { cycle, value, more }] of values.entries()) {
    if (!pen.shows(cycle, cycle)) continue;
    const x = pen.x(cycle);
    if (x >= paintedTo) {
      pen.rectangle(pen.palette.accent, x, 2, band);
      paintedTo = x + 2;
    }
    const text = more ? `${hex(value)} +${whole(more)}` : hex(value);
    const room = Math.min(pen.x(values[index + 1]?.cycle ?? Infinity), pen.width) - x;
    // A part of a number would read as another number.
    if (room >= (text.length + 1) * pen.characterWidth)
      pen.text(pen.palette.text, text, x + 4, top + band.height / 2);
  }
}

/**
 * The nearest value within `reach` of a cycle, or else the one whose label may be there.
 * @param {Track} track
 * @param {number} cycle
 * @param {number} reach
 */
export function valueAt({ values }, cycle, reach) {
  /** @param {ShaderValue} one */
  const distance = (one) => Math.abs(one.cycle - cycle);
  const near = values.filter((one) => distance(one) <= reach);
  const [nearest] = near.sort((one, other) => distance(one) - distance(other));
  return (
    nearest ?? values.findLast((one) => one.cycle < cycle && distance(one) <= LABEL_REACHES * reach)
  );
}

/** @param {ShaderValue} one */
export const describeValue = ({ cycle, value, more }) =>
  factSheet(`Shader data ${hex(value)}`, [
    ["decimal", whole(value)],
    ["cycle", whole(cycle)],
    more > 0 && ["followed by", `${count(more, "more value")}; zoom in for them`],
  ]);
