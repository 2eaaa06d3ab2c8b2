/** @import { Arrow, Timeline } from "../api.js" */

/**
 * One execution of an instruction, with its begin on the engine's clock.
 * @typedef {object} Step
 * @property {number} begin
 * @property {number} cycles
 * @property {number} stall
 * @property {number} kind
 * @property {number | null} row
 * @property {number} wave
 * @property {Arrow} [awaited] The load that a wait waited for.
 */

/** So few cycles that the server always lists their steps. */
export const NEARBY_CYCLES = 500;

/**
 * The steps of a track, or null if the reply only summarises them.
 * @param {Timeline} timeline
 * @param {number} track An index into `Tracks`.
 * @returns {Step[] | null}
 */
export function stepsOf(timeline, track) {
  const { steps, arrows } = timeline.tracks[track - timeline.first] ?? {};
  if (!steps) return null;
  const awaited = new Map(arrows?.map((arrow) => [arrow.step, arrow]));
  return steps.begin.map((begin, index) => ({
    begin: timeline.from + begin,
    cycles: steps.cycles[index] ?? 0,
    stall: steps.stall[index] ?? 0,
    kind: steps.kind[index] ?? 0,
    row: steps.row[index] ?? null,
    wave: steps.wave[index] ?? 0,
    awaited: awaited.get(index),
  }));
}

/**
 * The step that holds `cycle`, or else the nearest within `reach` cycles.
 * @param {Step[]} steps
 * @param {number} cycle
 * @param {number} reach
 */
export function stepAt(steps, cycle, reach) {
  /** @param {Step} step */
  const distance = ({ begin, cycles }) => Math.max(0, begin - cycle, cycle - begin - cycles);
  const near = steps.filter((step) => distance(step) <= reach);
  // Of steps that overlap, the last is painted on top.
  return near.reverse().sort((one, other) => distance(one) - distance(other))[0];
}
