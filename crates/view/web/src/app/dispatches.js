// Names dispatches in URLs, and finds the one that a URL names.

import { showHint } from "./banner.js";
import { NO_SELECTION, state } from "./state.js";

/** @import { Capture, DispatchEntry, DispatchQuery, SideName } from "../api.js" */
/** @import { State } from "./url.js" */

/** @type {SideName[]} */
export const SIDES = ["a", "b"];

/**
 * What a view shows.
 * @typedef {object} Subject
 * @property {Capture} capture
 * @property {DispatchEntry} entry
 * @property {DispatchQuery} of The part of a query that chooses the dispatch.
 */

/**
 * Each dispatch's number. Processes can share one: the second with number 7 is `7-2`.
 * @param {Capture} capture
 */
export function dispatchNames({ dispatches }) {
  /** @type {Map<string, number>} */
  const seen = new Map();
  return dispatches.map(({ dispatch }) => {
    const times = (seen.get(dispatch) ?? 0) + 1;
    seen.set(dispatch, times);
    return times > 1 ? `${dispatch}-${times}` : dispatch;
  });
}

/**
 * The dispatch that the URL names, or else the costliest.
 * @param {Capture} capture
 * @param {SideName} side
 * @returns {Subject | null}
 */
export function chosenDispatch(capture, side) {
  const named = dispatchNames(capture).indexOf(state.dispatch);
  const dispatch = named < 0 ? (capture.costliest ?? 0) : named;
  const entry = capture.dispatches[dispatch];
  if (!entry) return null;
  if (state.dispatch && named < 0) {
    showHint(
      `This capture has no dispatch ${state.dispatch}, so this is dispatch ${entry.dispatch}.`,
    );
  }
  return { capture, entry, of: { side, dispatch } };
}

/** @param {string | undefined} dispatch @returns {Partial<State>} */
export const toDispatch = (dispatch = "") => ({ ...NO_SELECTION, dispatch });
