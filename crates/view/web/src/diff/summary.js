// The verdict of a comparison, and the figures behind it.

import { el } from "../ui/dom.js";
import { amount, decimal, hex, percent, shortName, signed, sourceLine } from "../ui/format.js";
import { LEDGER } from "../ui/kinds.js";
import { card, table } from "../ui/table.js";
import { timeRemark, timeText } from "../ui/time.js";
import { changeColumns, growth, relative, timeChange, VERDICTS, withNoise } from "./changes.js";

/** @import { Change, Comparison, Estimate, LoopChange, Side } from "../results.js" */
/** @import { Child } from "../ui/dom.js" */

/** @typedef {[name: Child, before: string, after: string, change: Child]} Figure */

const LEAST_LOOP_SHARE = 0.01;
const ROWS = 8;

/** @param {Comparison} comparison */
export function verdictCard(comparison) {
  const { before, after, verdict, reason, launch_differences: differences } = comparison;
  const { headline, style } = VERDICTS[verdict];
  const names = [...new Set([before.kernel, after.kernel])];
  const change = timeChange(comparison);
  return el(
    "section",
    { class: "card diff-verdict", "aria-label": "Verdict" },
    el(
      "code",
      { class: "faint", title: names.join("\n") },
      names.map((name) => shortName(name, 120)).join(" → "),
    ),
    el("h1", style, headline),
    change && el("p", "", `Kernel time ${change}`),
    reason && el("p", "", reason),
    el("p", "faint", sideText("A", before)),
    el("p", "faint", sideText("B", after)),
    differences.length > 0 &&
      el(
        "p",
        "faint",
        `The launches differ (${differences.join(", ")}), so the figures per wave do not say which kernel is better.`,
      ),
  );
}

/** @param {string} name @param {Side} side */
const sideText = (name, { time, target }) =>
  `${name}: ${[timeText(time), timeRemark(time), target].filter(Boolean).join(", ")}`;

/** @param {string} name @param {Estimate} estimate @returns {Figure} */
function estimateFigure(name, estimate) {
  const { word, style } = VERDICTS[estimate.verdict];
  return [
    name,
    amount(estimate.before),
    amount(estimate.after),
    el("span", { class: style, title: word }, withNoise(estimate)),
  ];
}

/**
 * @param {string} name
 * @param {number | null | undefined} before
 * @param {number | null | undefined} after
 * @returns {Figure}
 */
function figure(name, before = null, after = null) {
  const [a = "", b = ""] = [before, after].map((value) => (value === null ? "–" : amount(value)));
  return [name, a, b, before !== null && after !== null && relative({ before, after })];
}

/** @param {LoopChange} loop @returns {Figure[]} */
function loopFigures({ before, after, period_cycles }) {
  const headers = [before, after].map((side) => (side ? hex(side.header) : "–"));
  /** @type {Figure} */
  const title = [
    el("b", "", "loop ", sourceLine((after ?? before)?.source[0])),
    headers[0] ?? "",
    headers[1] ?? "",
    "",
  ];
  return [
    title,
    ...(period_cycles ? [estimateFigure("\u2003period", period_cycles)] : []),
    figure("\u2003iterations per wave", before?.iterations_per_wave, after?.iterations_per_wave),
    figure(
      "\u2003instructions each",
      before?.instructions_per_iteration,
      after?.instructions_per_iteration,
    ),
  ];
}

/** @param {Comparison} comparison */
export function figuresCard({ before, after, wave_life_cycles: life, matrix, valu, loops }) {
  const busy = (matrix ?? valu)?.utilisation;
  /** @param {Change} change @returns {Figure} */
  const utilisation = (change) => [
    `${matrix ? "matrix" : "VALU"} utilisation`,
    percent(change.before),
    percent(change.after),
    `${signed(100 * growth(change), decimal)} points`,
  ];
  /** @param {LoopChange} loop */
  const matters = (loop) =>
    /** @type {const} */ (["before", "after"]).some(
      (side) => (loop[side]?.cycles_per_wave ?? 0) >= LEAST_LOOP_SHARE * life[side],
    );
  const resources = [
    figure("measured waves", before.measured_waves, after.measured_waves),
    figure("waves per SIMD", before.peak_waves_per_simd, after.peak_waves_per_simd),
    figure("VGPRs", before.vgprs, after.vgprs),
    figure("LDS bytes", before.lds_bytes, after.lds_bytes),
  ];
  const rows = [
    estimateFigure("mean wave life", life),
    ...(busy ? [utilisation(busy)] : []),
    figure("instructions per wave", before.instructions_per_wave, after.instructions_per_wave),
    ...resources.filter(([, a, b]) => a !== b),
    ...loops.filter(matters).flatMap(loopFigures),
  ];
  const columns = table(rows, [
    ["", "elastic", (row) => row[0]],
    ["A", "number", (row) => row[1]],
    ["B", "number", (row) => row[2]],
    ["change", "number", (row) => row[3]],
  ]);
  return card("Figures", null, columns);
}

/**
 * @template Row
 * @param {string} title
 * @param {Row[]} all
 * @param {(row: Row) => Child} nameOf
 * @param {(row: Row) => Change} changeOf
 */
function changesCard(title, all, nameOf, changeOf) {
  /** @param {Row} row */
  const size = (row) => Math.abs(growth(changeOf(row)));
  const rows = all
    .filter(size)
    .sort((one, other) => size(other) - size(one))
    .slice(0, ROWS);
  const columns = table(rows, [["", "elastic", nameOf], ...changeColumns(rows, changeOf)]);
  return rows.length > 0 && card(title, "cycles per wave, not tested against the noise", columns);
}

/** @param {{ cycles_per_wave: Change }} row */
const cyclesOf = (row) => row.cycles_per_wave;

/** @param {Comparison} comparison */
export function causeCards({ split, matrix, valu, kinds, lines }) {
  const ledger = (matrix ?? valu)?.ledger ?? [];
  return [
    changesCard("Wave time", split, ({ state, part }) => `${state} ${part}`, cyclesOf),
    changesCard(
      matrix ? "Idle matrix pipe" : "Idle VALU",
      ledger,
      ({ entry }) => LEDGER[entry].name,
      (row) => row.idle_cycles_per_wave,
    ),
    changesCard("By mnemonic", kinds, ({ mnemonic }) => el("code", "", mnemonic), cyclesOf),
    changesCard(
      "By source line",
      lines,
      ({ before, after }) => sourceLine(after ?? before),
      cyclesOf,
    ),
  ];
}
