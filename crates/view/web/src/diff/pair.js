// Loads the two dispatches that are compared.

import { dispatchNames } from "../app/dispatches.js";
import { pickedDispatches } from "../app/sides.js";
import { recall } from "../server/ask.js";
import { Program } from "../trace/program.js";

/** @import { AlignmentQuery, Capture, DispatchQuery, PairSheet, SideName } from "../api.js" */
/** @import { Subject } from "../app/dispatches.js" */
/** @import { State } from "../app/url.js" */

/**
 * @typedef {{ of: DispatchQuery, page: Pick<State, "capture" | "dispatch"> }} Half
 * @typedef {Record<SideName, Half> & { sheet: PairSheet, query: AlignmentQuery }} Pair
 */

/** @param {Capture} capture */
export const comparisonOf = (capture) => recall("diff", pickedDispatches(capture) ?? {});

/**
 * The pair that was picked, or else the one that the subject belongs to.
 * @param {Subject} subject
 * @returns {Promise<Pair | null>}
 */
export async function pairOf({ capture, of }) {
  const picked = pickedDispatches(capture);
  const { pairs, sheets } = await comparisonOf(capture);
  const pair = picked ? 0 : pairs.findIndex((one) => one[of.side ?? "a"].includes(of.dispatch));
  const [indices, sheet] = [pairs[pair], sheets[pair]];
  if (!indices || !sheet) return null;
  /** @param {SideName} half @returns {Promise<Half>} */
  const load = async (half) => {
    const [side, [dispatch = 0]] = [picked ? "a" : half, indices[half]];
    const name = dispatchNames(await recall("capture", { side }))[dispatch] ?? "";
    return { of: { side, dispatch }, page: { capture: side, dispatch: name } };
  };
  const [a, b] = await Promise.all([load("a"), load("b")]);
  return { a, b, sheet, query: { pair, ...picked } };
}

/** The code of both, and which of its rows are partners. @param {Pair} pair */
export async function listingsOf(pair) {
  const [a, b, alignment] = await Promise.all([
    recall("code", pair.a.of),
    recall("code", pair.b.of),
    recall("alignment", pair.query),
  ]);
  return { programs: { a: new Program(a), b: new Program(b) }, alignment };
}
