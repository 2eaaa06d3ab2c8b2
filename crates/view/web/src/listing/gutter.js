// The brackets beside the instructions: one lane for each depth of loop, and one for wait links.

import { el } from "../ui/dom.js";
import { greatest } from "../ui/numbers.js";

/** @import { Code, AwaitedLoad } from "../api.js" */
/** @import { Entry } from "./entries.js" */

const MOST_LANES = 6;

/** @param {Code} code */
export const loopLanes = (code) =>
  Math.min(greatest(code.loops.map(({ report }) => report.depth + 1)), MOST_LANES);

/**
 * @param {Entry} entry
 * @param {Code} code
 * @param {AwaitedLoad[]} links Those of the selected instruction.
 */
export function gutter(entry, code, links) {
  const lanes = Array.from({ length: loopLanes(code) }, () => "");
  const last = entry.type === "fold" ? entry.row + entry.length - 1 : entry.row;
  const opened = entry.type === "loop" ? code.loops[entry.loop] : undefined;
  for (const loop of entry.type === "function" ? [] : code.loops) {
    const { first_row, last_row, report } = loop;
    const isYetToOpen = opened && first_row === entry.row && report.depth > opened.report.depth;
    if (
      report.depth >= lanes.length ||
      entry.row < first_row ||
      entry.row > last_row ||
      isYetToOpen
    )
      continue;
    const closes = !opened && last >= last_row;
    lanes[report.depth] = loop === opened ? "down turn" : closes ? "up turn" : "up down";
  }
  return el(
    "span",
    "gutter",
    [...lanes, `link ${linkShape(entry, links)}`].map((shape) => el("i", shape)),
  );
}

/** @param {Entry} entry @param {AwaitedLoad[]} links */
function linkShape({ type, row }, links) {
  const ends = links.flatMap((link) => [link.wait_row, link.load_row]);
  const [first, last] = [Math.min(...ends), Math.max(...ends)];
  if (type !== "instruction") return first < row && row <= last ? "up down" : "";
  const shapes = {
    up: first < row && row <= last,
    down: first <= row && row < last,
    turn: ends.includes(row),
    arrow: links.some((link) => link.wait_row === row),
  };
  return Object.entries(shapes)
    .flatMap(([shape, applies]) => (applies ? shape : []))
    .join(" ");
}
