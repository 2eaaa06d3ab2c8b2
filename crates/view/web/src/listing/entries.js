// Which lines the listing has, and in what order.

import { state } from "../app/state.js";

/** @import { Costs, AwaitedLoad } from "../api.js" */
/** @import { Program } from "../trace/program.js" */

/**
 * What all the lines are drawn from.
 * @typedef {object} Sheet
 * @property {Program} program
 * @property {Costs} costs
 * @property {boolean} isLimited
 * @property {number} longestBar
 * @property {Map<number, AwaitedLoad[]>} linksByWait
 */

/**
 * A line of the listing. `row` is its instruction, or the first one under or in it.
 * @typedef {{ type: "instruction", row: number }
 *   | { type: "function", row: number, name: string }
 *   | { type: "loop", row: number, loop: number }
 *   | { type: "fold", row: number, length: number }} Entry
 */

/** Hiding fewer instructions than this behind a line saves nothing. */
const SHORTEST_FOLD = 3;

/** The columns in total, per wave or per hit, as the state says. @param {Costs} costs */
export const scaled = (costs) =>
  ({ total: costs, wave: costs.per_wave, hit: costs.per_hit })[state.cost];

/**
 * Whether a row did not run. Some do without a hit, as the trace has no entry for them.
 * @param {Sheet} sheet
 * @param {number} row
 */
export const isCold = ({ program, costs, isLimited }, row) =>
  isLimited ? costs.hits[row] === 0 : program.code.executed[row] === false;

/**
 * @param {Sheet} sheet
 * @param {Set<number>} unfolded The first rows of the folds that were opened.
 * @returns {Entry[]}
 */
export function listEntries(sheet, unfolded) {
  if (state.sort === "address") return inAddressOrder(sheet, unfolded);
  const { cycles, stall_cycles, idle_cycles } = scaled(sheet.costs);
  const keys = { cost: cycles, hits: sheet.costs.hits, stall: stall_cycles, idle: idle_cycles }[
    state.sort
  ];
  return [...keys.keys()]
    .filter((row) => !isCold(sheet, row) || state.cold === "shown")
    .sort((one, other) => (keys[other] ?? 0) - (keys[one] ?? 0))
    .map((row) => ({ type: "instruction", row }));
}

/** @param {Sheet} sheet @param {Set<number>} unfolded */
function inAddressOrder(sheet, unfolded) {
  const { code } = sheet.program;
  const functions = new Map(code.functions.map(({ row, name }) => [row, name]));
  const loops = Map.groupBy(code.loops.keys(), (loop) => code.loops[loop]?.first_row);
  /** @type {Entry[]} */
  const entries = [];
  for (let row = 0; row < code.address.length; ) {
    const name = functions.get(row);
    if (name !== undefined) entries.push({ type: "function", row, name });
    let end = row + 1;
    if (isCold(sheet, row) && state.cold === "folded")
      while (isCold(sheet, end) && !functions.has(end)) end++;
    if (end - row >= SHORTEST_FOLD && !unfolded.has(row)) {
      entries.push({ type: "fold", row, length: end - row });
      row = end;
    }
    for (; row < end; row++) {
      for (const loop of loops.get(row) ?? []) entries.push({ type: "loop", row, loop });
      entries.push({ type: "instruction", row });
    }
  }
  return entries;
}

/**
 * Whether an entry shows or hides a row.
 * @param {Entry} entry
 * @param {number} row
 */
export const holds = (entry, row) =>
  entry.type === "fold"
    ? entry.row <= row && row < entry.row + entry.length
    : entry.type === "instruction" && entry.row === row;
