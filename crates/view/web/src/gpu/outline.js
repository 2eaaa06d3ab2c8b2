// What does not change as the GPU view moves: its units, its curves and the engines' clocks.

import { recall } from "../server/ask.js";

/** @import { DispatchQuery } from "../api.js" */

/** @param {DispatchQuery} of */
export const outlineOf = (of) => recall("gpu", { ...of, width: 256, count: 1 });

/**
 * A cycle of engine `from` as engine `to` counts it, or null if the trace does not tell.
 * @param {DispatchQuery} of
 * @param {number} cycle
 * @param {number | undefined} from
 * @param {number | undefined} to
 */
export async function onClockOf(of, cycle, from, to) {
  if (from === undefined || from === to) return cycle;
  const { aligned, guessed_engines, units } = await outlineOf(of);
  const known = units.filter(({ engine }) => aligned && !guessed_engines.includes(engine));
  const [own, other] = [from, to].map((one) => known.find(({ engine }) => engine === one));
  return own && other ? cycle + own.offset - other.offset : null;
}
