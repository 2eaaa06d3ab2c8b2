// The timeline's tooltips.

import { FLAWS } from "../names.js";
import { el } from "../ui/dom.js";
import { count, hex, mnemonic, whole } from "../ui/format.js";
import { isWait, kindLook, swatch } from "../ui/kinds.js";
import { factSheet } from "../ui/tooltip.js";
import { attemptOf } from "./blocks.js";
import { iterationAt } from "./marks.js";

/** @import { Track } from "../api.js" */
/** @import { Program } from "../trace/program.js" */
/** @import { Step } from "./steps.js" */

/**
 * @param {Step} step
 * @param {Track} track
 * @param {boolean} isUnit
 * @param {Program} program
 */
export function describeStep(step, track, isUnit, program) {
  const { row, kind, cycles, stall, wave, awaited } = step;
  const { name } = kindLook(kind);
  return factSheet(el("code", "", program.textOf(row)), [
    isWait(kind) && ["waiting", `${count(cycles, "cycle")}, ${name}`],
    awaited && [
      "for",
      `${mnemonic(program.textOf(awaited.load_row))}, issued ${count(step.begin - awaited.load_issue, "cycle")} earlier`,
    ],
    !isWait(kind) && stall > 0 && ["stalled", count(stall, "cycle")],
    !isWait(kind) && [
      isUnit ? "busy" : "issuing",
      `${count(isUnit ? cycles : cycles - stall, "cycle")}, ${name}`,
    ],
    ["from cycle", whole(attemptOf(step, isUnit))],
    ["wave", [wave, iterationText(step, track, program)]],
    row !== null && ["at", `${hex(program.placeOf(row).address)} ${program.sourceOf(row)}`],
  ]);
}

/**
 * A track has the iterations of one loop, which say nothing about a step outside it.
 * @param {Step} step
 * @param {Track} track
 * @param {Program} program
 */
function iterationText({ row, wave, begin }, track, program) {
  const [loop, { loops }] = [program.selectedLoop ?? 0, program.code];
  const iteration = program.isInLoop(row, loop) && iterationAt(track, wave, begin);
  const which = loops.length > 1 ? ` of loop ${hex(loops[loop]?.report.header ?? 0)}` : "";
  return iteration && `, iteration ${whole(iteration.number)}${which}`;
}

/**
 * A place without a step: its wave, and its column of the summary if there is one.
 * @param {Track} track
 * @param {number} cycle
 * @param {number} column
 */
export function describeColumn({ waves, states, busy }, cycle, column) {
  const wave = waves.find(({ begin, end }) => begin <= cycle && cycle < end);
  if (!wave && !busy && !states) return null;
  const kinds = states && {
    issuing: states.unit,
    stalled: states.stall,
    waiting: states.wait,
    idle: null,
  };
  const shares = /** @type {const} */ (["issuing", "stalled", "waiting", "idle"]).map((state) => {
    const share = states?.[state][column];
    const kind = kinds?.[state]?.[column];
    const look = kindLook(kind);
    const mostly =
      kind !== undefined && el("span", "", ", mostly ", swatch(look.hue, state), look.name);
    return share
      ? /** @type {[string, import("../ui/dom.js").Child]} */ ([
          state,
          [`${whole(share)}%`, mostly],
        ])
      : null;
  });
  return factSheet(wave ? `Wave ${wave.wave} ${FLAWS[wave.status] ?? ""}` : "Around here", [
    ["cycle", whole(Math.floor(cycle))],
    ...shares,
    busy && ["busy", `${whole(busy[column] ?? 0)}%`],
    wave && [
      "whole wave",
      `${count(wave.end - wave.begin, "cycle")}, ${count(wave.instructions, "instruction")}`,
    ],
  ]);
}

/** @param {Track["untraced"][number]} waves */
export const describeUntraced = ({ begin, end, count: waves }) =>
  factSheet(`${waves > 1 ? count(waves, "wave") : "Wave"} without instructions`, [
    ["from cycle", whole(begin)],
    ["to cycle", whole(end)],
  ]);

/** @param {Track["markers"][number]} marker */
export const describeMarker = ({ name, begin, end }) =>
  factSheet(name, [
    ["from cycle", whole(begin)],
    end > begin && ["takes", count(end - begin, "cycle")],
  ]);
