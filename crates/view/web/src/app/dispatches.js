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
 * @property {Capture} capture In a sweep, its health is that of the dispatch's folder.
 * @property {DispatchEntry} entry
 * @property {string} name The dispatch as a URL names it.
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
 * The dispatch that the URL names, or else the usual one.
 * @param {Capture} capture
 * @param {SideName} side
 * @param {number} [usual]
 * @returns {Subject | null}
 */
export function chosenDispatch(capture, side, usual = capture.costliest ?? 0) {
  const names = dispatchNames(capture);
  const named = names.indexOf(state.dispatch);
  const dispatch = named < 0 ? usual : named;
  const entry = capture.dispatches[dispatch];
  if (!entry) return null;
  if (state.dispatch && named < 0) {
    showHint(
      `This capture has no dispatch ${state.dispatch}, so this is dispatch ${entry.dispatch}.`,
    );
  }
  const { health, verdict } = folderOf(capture, entry) ?? capture;
  const name = names[dispatch] ?? "";
  return { capture: { ...capture, health, verdict }, entry, name, of: { side, dispatch } };
}

/** There is none if all dispatches share one. @param {Capture} capture @param {DispatchEntry} entry */
export const folderOf = ({ folders }, { folder }) => folders[folder ?? -1];

/** @param {string | undefined} dispatch @returns {Partial<State>} */
export const toDispatch = (dispatch = "") => ({ ...NO_SELECTION, dispatch });
