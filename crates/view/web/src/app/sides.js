// The two sides of a comparison: two captures, or two dispatches that were picked from one.

import { dispatchNames, folderOf, SIDES } from "./dispatches.js";
import { hasTwoCaptures, labels, paths } from "./opened.js";
import { state } from "./state.js";

/** @import { Capture, SideName } from "../api.js" */

/** The two dispatches that were picked from the one capture, if two were. @param {Capture} capture */
export function pickedDispatches(capture) {
  const names = dispatchNames(capture);
  const [a, b] = [names.indexOf(state.pair_a), names.indexOf(state.pair_b)];
  return hasTwoCaptures || a < 0 || b < 0 ? null : { a, b };
}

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
