// Changes as text and bars, worded as `wavesight diff` words them.

import { el } from "../ui/dom.js";
import { amount, percent, signed } from "../ui/format.js";
import { bar } from "../ui/kinds.js";
import { greatest, ratio } from "../ui/numbers.js";

/** @import { Change, Estimate } from "../results.js" */
/** @import { Column } from "../ui/table.js" */

export const VERDICTS = {
  faster: { word: "faster", headline: "B is faster", style: "good" },
  slower: { word: "slower", headline: "B is slower", style: "bad" },
  same: { word: "same", headline: "No change", style: "" },
  within_noise: { word: "within noise", headline: "No change beyond the noise", style: "" },
  uncertain: { word: "noise unknown", headline: "The noise is unknown", style: "" },
};

/** @param {Change} change */
export const growth = ({ before, after }) => after - before;

/** @param {Change} change */
export function relative(change) {
  if (!growth(change)) return "";
  return change.before ? signed(growth(change) / change.before, percent) : "new";
}

/** `−11.3% ± 2.1%`. @param {Estimate} estimate */
export const withNoise = (estimate) =>
  signed(ratio(growth(estimate), estimate.before), percent) +
  (estimate.noise === null ? "" : ` ± ${percent(estimate.noise, estimate.before)}`);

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
