// The verdict of a comparison, and the figures behind it.

import { el } from "../ui/dom.js";
import {
  amount,
  count,
  decimal,
  hex,
  percent,
  shortName,
  signed,
  sourceLine,
} from "../ui/format.js";
import { LEDGER } from "../ui/kinds.js";
import { card, table } from "../ui/table.js";
import { changeColumns, growth, relative, VERDICTS, withNoise } from "./changes.js";

/** @import { Change, Comparison, Estimate, LoopChange, Side } from "../results.js" */
/** @import { Child } from "../ui/dom.js" */

/** @typedef {[name: Child, before: string, after: string, change: Child]} Figure */

const FEW_WORKGROUPS = 8;
const LEAST_LOOP_SHARE = 0.01;
const ROWS = 8;

/** @param {Comparison} comparison */
export function verdictCard({ before, after, wave_life_cycles: life }) {
  const { headline, style } = VERDICTS[life.verdict];
  const names = [...new Set([before.kernel, after.kernel])];
  return el(
    "section",
    { class: "card diff-verdict", "aria-label": "Verdict" },
    el(
      "code",
      { class: "faint", title: names.join("\n") },
      names.map((name) => shortName(name, 120)).join(" → "),
    ),
    el("h1", style, headline),
    el(
      "p",
      "",
      `Mean wave life ${life.verdict === "same" ? "is the same in both" : withNoise(life)}`,
    ),
    life.verdict !== "same" && caveats(before, after).map((text) => text && el("p", "faint", text)),
  );
}

/** @param {Side} before @param {Side} after */
function caveats(before, after) {
  const groups = Math.min(before.workgroups, after.workgroups);
  const peaks = [before.peak_waves_per_simd, after.peak_waves_per_simd];
  return [
    groups < 2 && "One workgroup shows no spread; trace more shader engines or a larger grid.",
    groups >= 2 &&
      groups < FEW_WORKGROUPS &&
      `With only ${count(groups, "workgroup")}, the noise is a rough estimate.`,
    !(before.complete && after.complete) &&
      "A capture has no complete wave, so its lives are only what there is of them.",
    before.target !== after.target &&
      `These are cycles of two GPUs, ${before.target} and ${after.target}.`,
    !peaks.includes(null) &&
      peaks[0] !== peaks[1] &&
      "Occupancy differs. Waves that share a SIMD with more others live longer even if the kernel is faster, so compare the utilisation too.",
  ];
}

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
