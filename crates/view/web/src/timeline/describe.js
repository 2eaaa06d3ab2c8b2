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
 * @param {number} index
 * @param {Track} track
 * @param {boolean} isUnit
 * @param {Program} program
 */
export function describeStep(step, index, track, isUnit, program) {
  const { row, kind, cycles, stall, wave } = step;
  const { name } = kindLook(kind);
  const iteration = program.code.loop[row ?? -1] !== null && iterationAt(track, wave, step.begin);
  /** @type {[string, string][]} */
  const loads = track.arrows
    .filter((arrow) => arrow.step === index)
    .map(({ load_row, load_issue }) => [
      "for",
      `${mnemonic(program.textOf(load_row))}, issued ${count(step.begin - load_issue, "cycle")} earlier`,
    ]);
  return factSheet(el("code", "", program.textOf(row)), [
    isWait(kind) && ["waiting", `${count(cycles, "cycle")}, ${name}`],
    ...loads,
    !isWait(kind) && stall > 0 && ["stalled", count(stall, "cycle")],
    !isWait(kind) && [
      isUnit ? "busy" : "issuing",
      `${count(isUnit ? cycles : cycles - stall, "cycle")}, ${name}`,
    ],
    ["from cycle", whole(attemptOf(step, isUnit))],
    ["wave", [wave, iteration && `, iteration ${whole(iteration.number)}`]],
    row !== null && ["at", `${hex(program.placeOf(row).address)} ${program.sourceOf(row)}`],
  ]);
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

/** @param {Track["markers"][number]} marker */
export const describeMarker = ({ name, begin, end }) =>
  factSheet(name, [
    ["from cycle", whole(begin)],
    end > begin && ["takes", count(end - begin, "cycle")],
  ]);
