// Which execution stands for an instruction, for a user who comes from a link and has no place yet.

import { state } from "../app/state.js";
import { ask } from "../server/ask.js";

/** @import { Scene } from "./tracks.js" */

/** The steps of a longer iteration do not fit on a screen. */
const MOST_ITERATION_STEPS = 500;

/**
 * It is that of the typical iteration, unless it costs far less there than it usually does, or the
 * link is about one of a wait's loads. `iteration` holds it, if that fits on a screen.
 * @param {Scene} scene
 * @param {number} row The selected one.
 */
export async function exampleOf({ of, program }, row) {
  const loadRow = state.load ? program.rowOf(state.load) : -1;
  const load = loadRow < 0 ? undefined : loadRow;
  const usual = await ask("costly", { ...of, row, load, which: "usual" });
  const index = program.selectedLoop;
  const loop = program.code.loops[index ?? -1];
  if (!usual || !loop) return { execution: usual, iteration: null };
  const fits = loop.report.instructions / loop.report.iterations <= MOST_ITERATION_STEPS;

  const typical =
    load === undefined && (await ask("iteration", { ...of, loop: index, which: "typical" }));
  if (typical) {
    const start = { at: Math.max(0, typical.begin - 1), wave: typical.wave };
    const there = await ask("occurrence", { ...of, ...start, row, which: "next" });
    // A loop's link names its header and its line.
    const isAboutLoop = row === loop.header_row && state.line !== null;
    if (there && there.begin < typical.end && (isAboutLoop || 2 * there.cycles >= usual.cycles))
      return { execution: there, iteration: fits ? typical : null };
  }
  const start = { at: usual.begin + 1, wave: usual.wave };
  const around = await ask("iteration", { ...of, ...start, loop: index, which: "previous" });
  const isAround = fits && around?.wave === usual.wave && usual.begin < around.end;
  return { execution: usual, iteration: isAround ? around : null };
}
