// The two dispatches that are compared, and how the selection passes between them and the diff.
// They are partners in two captures, or two that were picked from one.

import { showHint } from "../app/banner.js";
import { dispatchNames, folderOf, SIDES, toDispatch } from "../app/dispatches.js";
import { hasTwoCaptures, labels, paths } from "../app/opened.js";
import { NO_SELECTION, state } from "../app/state.js";
import { recall } from "../server/ask.js";
import { Program } from "../trace/program.js";
import { hex } from "../ui/format.js";

/** @import { AlignmentQuery, Capture, DispatchQuery, PairSheet, SideName } from "../api.js" */
/** @import { Subject } from "../app/dispatches.js" */
/** @import { State } from "../app/url.js" */

/**
 * @typedef {{ of: DispatchQuery, page: Pick<State, "capture" | "dispatch"> }} Half
 * @typedef {Record<SideName, Half> & { sheet: PairSheet, query: AlignmentQuery }} Pair
 */

/** The two dispatches that were picked from the one capture, if two were. @param {Capture} capture */
export function pickedDispatches(capture) {
  const names = dispatchNames(capture);
  const [a, b] = [names.indexOf(state.pair_a), names.indexOf(state.pair_b)];
  return hasTwoCaptures || a < 0 || b < 0 ? null : { a, b };
}

/** @param {Capture} capture */
export const comparisonOf = (capture) => recall("diff", pickedDispatches(capture) ?? {});

/** What a side is called, and in full. @param {SideName} side @param {Capture | null} capture */
export function sideName(side, capture) {
  const index = SIDES.indexOf(side);
  const entry = capture?.dispatches[pickedDispatches(capture)?.[side] ?? -1];
  const folder = capture && entry && folderOf(capture, entry);
  const picked = entry && `${folder ? `${folder.name}, ` : ""}dispatch ${state[`pair_${side}`]}`;
  return {
    label: `${side.toUpperCase()} · ${picked ?? labels[index]}`,
    title: picked ?? paths[index] ?? "",
  };
}

/** The side of the dispatch that is shown, if it has one. @param {string} name That dispatch. */
export const sideOf = (name) =>
  hasTwoCaptures ? state.capture : SIDES.find((side) => state[`pair_${side}`] === name);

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

/**
 * The way to the other side's dispatch, and there to the partner of the selected instruction.
 * @param {SideName} side
 * @param {Subject} subject
 * @returns {Promise<Partial<State>>}
 */
export async function toSide(side, subject) {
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
  if (!side) return before ? { dispatch } : { ...NO_SELECTION, ...pair.a.page };
  const [{ in_a, in_b }, instruction] = [state, state[`in_${side}`]];
  const isUnchanged =
    side === before && JSON.stringify(instruction) === JSON.stringify(state.instruction);
  return isUnchanged
    ? { dispatch }
    : { ...NO_SELECTION, ...pair[side].page, instruction, in_a, in_b };
}
