// Finds lines of the paired listings.

import { SIDES } from "../app/dispatches.js";
import { hex } from "../ui/format.js";

/** @import { Alignment } from "../api.js" */
/** @import { Sides } from "./listings.js" */

/**
 * The lines whose text, address or source line matches on either side, from the greatest change down.
 * @param {string} search
 * @param {Alignment} alignment
 * @param {Sides} sides
 */
export function matchingLines(search, alignment, sides) {
  const wanted = search
    .trim()
    .toLowerCase()
    .replace(/^0x0+(?=.)/, "0x");
  if (!wanted) return [];
  // Line 8 is not line 82.
  const namesLine = /:\d+$/.test(wanted);
  /** @param {number} line */
  const matches = (line) =>
    SIDES.some((side) => {
      const [row, { program }] = [alignment[side][line] ?? null, sides[side]];
      if (row === null) return false;
      const text = `${program.textOf(row)}\n${hex(program.placeOf(row).address)}`.toLowerCase();
      const source = program.sourceOf(row).toLowerCase();
      return (
        text.includes(wanted) || (namesLine ? source.endsWith(wanted) : source.includes(wanted))
      );
    });
  return [...new Set([...alignment.ranked, ...alignment.a.keys()])].filter(matches);
}
