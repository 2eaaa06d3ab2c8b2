// How the selection passes between the two sides and their diff.

import { showHint } from "../app/banner.js";
import { SIDES, toDispatch } from "../app/dispatches.js";
import { hasTwoCaptures } from "../app/opened.js";
import { sideOf } from "../app/sides.js";
import { NO_SELECTION, state } from "../app/state.js";
import { hex } from "../ui/format.js";
import { listingsOf, pairOf } from "./pair.js";

/** @import { SideName } from "../api.js" */
/** @import { Subject } from "../app/dispatches.js" */
/** @import { State } from "../app/url.js" */
/** @import { Pair } from "./pair.js" */

/**
 * Where the user was before the last switch of sides, and what that led to.
 * @type {{ place: Partial<State>, ledTo: string } | null}
 */
let lastSwitch = null;

/** @param {Partial<State>} place */
const nameOf = ({ capture = state.capture, dispatch, instruction }) =>
  JSON.stringify([capture, dispatch, instruction ?? null]);

/**
 * The way to the other side. Until another instruction is selected, that is the way back.
 * @param {SideName} side
 * @param {Subject} subject
 * @returns {Promise<Partial<State>>}
 */
export async function toSide(side, subject) {
  const keys = /** @type {(keyof State)[]} */ (["capture", ...Object.keys(toDispatch())]);
  const place = Object.fromEntries(keys.map((key) => [key, state[key]]));
  const goal =
    lastSwitch?.ledTo === nameOf(place) ? lastSwitch.place : await toPartner(side, subject);
  lastSwitch = sideOf(subject.name) ? { place, ledTo: nameOf(goal) } : null;
  return goal;
}

/**
 * The way to the other side's dispatch, and there to the partner of the selected instruction.

 * @param {SideName} side
 * @param {Subject} subject
 * @returns {Promise<Partial<State>>}
 */
async function toPartner(side, subject) {
  const [from, { instruction }] = [sideOf(subject.name), state];
  const pair = await pairOf(subject);
  const unpaired = hasTwoCaptures ? { capture: side } : { dispatch: state[`pair_${side}`] };
  const page = { ...toDispatch(), ...(pair?.[side].page ?? unpaired) };
  if (!from || !instruction) return page;
  if (pair?.sheet.is_comparable) {
    const { programs, alignment } = await listingsOf(pair);
    const row = alignment[side][alignment[from].indexOf(programs[from].rowOf(instruction))] ?? null;
    if (row !== null) return { ...page, instruction: programs[side].placeOf(row) };
  }
  showHint(
    `The instruction at ${hex(instruction.address)} has no partner in ${side.toUpperCase()}.`,
  );
  return page;
}

/**
 * Has the diff show the pair of the dispatch and of the instruction that are selected.
 * @param {string} dispatch
 * @returns {Partial<State>}
 */
export function intoDiff(dispatch) {
  const [side, { instruction }] = [sideOf(dispatch), state];
  if (!side || !instruction) return { dispatch };
  return { dispatch, in_a: null, in_b: null, [`in_${side}`]: instruction };
}

/**
 * Has another view show what is selected in the diff, on the same side as before if it is there.
 * @param {string} dispatch
 * @param {Pair} pair
 * @returns {Partial<State>}
 */
export function outOfDiff(dispatch, pair) {
  const before = sideOf(dispatch);
  const side = [before ?? "a", ...SIDES].find((one) => state[`in_${one}`]);
  if (!side) return { dispatch };
  const [{ in_a, in_b }, instruction] = [state, state[`in_${side}`]];
  const isUnchanged =
    side === before && JSON.stringify(instruction) === JSON.stringify(state.instruction);
  return isUnchanged
    ? { dispatch }
    : { ...NO_SELECTION, ...pair[side].page, instruction, in_a, in_b };
}
