// Which views the page has, and which of them the URL asks for.

import { hasTwoCaptures } from "./opened.js";
import { pickedDispatches } from "./sides.js";
import { state } from "./state.js";

/** @import { Capture } from "../api.js" */

export const TITLES = {
  overview: "Overview",
  trace: "Trace",
  gpu: "GPU",
  diff: "Diff",
  sweep: "Sweep",
};

/** @typedef {keyof typeof TITLES} View */

export const ALL_VIEWS = /** @type {View[]} */ (Object.keys(TITLES));

/** @param {Capture | null} capture It is null until it is decoded. */
export const viewsOf = (capture) =>
  ALL_VIEWS.filter((view) => {
    if (view === "diff") return hasTwoCaptures || (capture && pickedDispatches(capture));
    return view !== "sweep" || (capture && capture.dispatches.length > 1);
  });

/** @param {Capture | null} capture @returns {View} */
export function chosenView(capture) {
  const views = viewsOf(capture);
  const isSweep = views.includes("sweep") && capture?.folders.length && !state.dispatch;
  const usual = hasTwoCaptures ? "diff" : isSweep ? "sweep" : "overview";
  return views.find((view) => view === state.view) ?? usual;
}
