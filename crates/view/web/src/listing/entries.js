// Which lines the listing has, and in what order.

import { state } from "../app/state.js";

/** @import { Costs, AwaitedLoad } from "../api.js" */
/** @import { State } from "../app/url.js" */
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

/**
 * The columns in total, per wave or per hit, as the state says. The idle ledger does not tell an
 * instruction's stall from its issue, so exposed cycles have no parts.
 * @param {Costs} costs
 */
export function scaled(costs) {
  const columns = { total: costs, wave: costs.per_wave, hit: costs.per_hit }[state.cost];
  return costs.measure === "all" ? columns : { ...columns, stall_cycles: [], idle_cycles: [] };
}

/** Whether a column has no figures. @param {Costs} costs @param {State["sort"]} column */
export const isBlank = ({ measure }, column) =>
  measure !== "all" && (column === "stall" || column === "idle");

/** The column that the lines are sorted by. @param {Costs} costs */
export const sortOf = (costs) => (isBlank(costs, state.sort) ? "cost" : state.sort);

/**
 * Whether a row did not run. Some do without a hit, as the trace has no entry for them, and a span
 * can hold only the idle cycles before one.
 * @param {Sheet} sheet
 * @param {number} row
 */
export const isCold = ({ program, costs, isLimited }, row) =>
  (isLimited ? costs.hits[row] === 0 : program.code.executed[row] === false) &&
  !costs.cycles[row] &&
  !costs.idle_cycles[row];

/** All rows in the listing's order, cold or not. @param {Sheet} sheet */
export function orderedRows({ program, costs }) {
  const sort = sortOf(costs);
  if (sort === "address") return program.rows;
  const { cycles, stall_cycles, idle_cycles } = scaled(costs);
  const keys = { cost: cycles, hits: costs.hits, stall: stall_cycles, idle: idle_cycles }[sort];
  return program.rows.toSorted((one, other) => (keys[other] ?? 0) - (keys[one] ?? 0));
}

/**
 * @param {Sheet} sheet
 * @param {Set<number>} unfolded The first rows of the folds that were opened. A sorted listing has
 *   no folds, and shows of its cold rows only these and the selected one.
 * @returns {Entry[]}
 */
export function listEntries(sheet, unfolded) {
  if (state.sort === "address") return inAddressOrder(sheet, unfolded);
  /** @param {number} row */
  const isWanted = (row) =>
    state.cold === "shown" || unfolded.has(row) || row === sheet.program.selectedRow;
  return orderedRows(sheet)
    .filter((row) => !isCold(sheet, row) || isWanted(row))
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
