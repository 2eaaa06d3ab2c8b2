// Changes as text and bars, worded as `wavesight diff` words them.

import { el } from "../ui/dom.js";
import { amount, percent, signed } from "../ui/format.js";
import { bar } from "../ui/kinds.js";
import { greatest, ratio } from "../ui/numbers.js";

/** @import { Change, Comparison } from "../results.js" */
/** @import { Column } from "../ui/table.js" */

export const VERDICTS = {
  faster: { word: "faster", headline: "B is faster", style: "good" },
  slower: { word: "slower", headline: "B is slower", style: "bad" },
  same: { word: "same", headline: "No change", style: "" },
  inconclusive: { word: "cannot tell", headline: "Cannot tell", style: "" },
  not_comparable: { word: "not comparable", headline: "Not comparable", style: "" },
  within_noise: { word: "within noise", style: "" },
  uncertain: { word: "noise unknown", style: "" },
};

/** @param {Change} change */
export const growth = ({ before, after }) => after - before;

/** @param {Change} change */
export function relative(change) {
  if (!growth(change)) return "";
  return change.before ? signed(growth(change) / change.before, percent) : "new";
}

/** `−11.3% ± 2.1%`. @param {Change & { noise: number | null }} estimate */
export const withNoise = (estimate) =>
  signed(ratio(growth(estimate), estimate.before), percent) +
  (estimate.noise === null ? "" : ` ± ${percent(estimate.noise, estimate.before)}`);

/** The change of a kernel's time, or nothing if the times do not compare. @param {Comparison} comparison */
export const timeChange = ({ time_cycles: { before, after, noise } }) =>
  before === null || after === null || noise === null ? "" : withNoise({ before, after, noise });

/** The sign says it as well as the colour. @param {number} cycles */
export const growthText = (cycles) =>
  el("span", cycles < 0 ? "good" : "bad", Math.abs(cycles) >= 0.05 && signed(cycles));

/** To the left of an axis for a fall, and to its right for a rise. @param {number} share */
const growthBar = (share) =>
  el("span", "growth", bar({ share: -share, hue: "good" }), bar({ share, hue: "bad" }));

/**
 * The columns A, B and change.
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => Change} changeOf
 * @returns {Column<Row>[]}
 */
export function changeColumns(rows, changeOf) {
  const longest = greatest(rows.map((row) => Math.abs(growth(changeOf(row)))));
  return [
    ["A", "number", (row) => amount(changeOf(row).before)],
    ["B", "number", (row) => amount(changeOf(row).after)],
    ["change", "number", (row) => growthText(growth(changeOf(row)))],
    ["", "", (row) => growthBar(ratio(growth(changeOf(row)), longest))],
  ];
}
