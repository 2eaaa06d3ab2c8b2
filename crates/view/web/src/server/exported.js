// What an exported file holds.

import { state } from "../app/state.js";

/** @import { Export } from "../api.js" */

const text = document.getElementById("embedded")?.textContent;

/** It is null if the page has a server. @type {Export | null} */
export const exported = text ? JSON.parse(text) : null;

/** The replies about the capture that is shown. */
const shownSide = () => exported?.sides[state.capture === "b" ? 1 : 0] ?? exported?.sides[0];

/** What the file lacks of that capture, in words. */
export const leftOut = () => shownSide()?.left_out ?? "";

/** Whether a link to a wave would lead nowhere. @param {number} number */
export const lacksWave = (number) =>
  shownSide()?.timeline.wave.tracks.every(({ waves }) =>
    waves.every(({ wave }) => wave !== number),
  ) ?? false;

/** Whether all of these cycles are left out. @param {{ from: number, to: number }} span */
export function lacksCycles({ from, to }) {
  const held = shownSide()?.tracks;
  return held !== undefined && (to <= held.from || held.to <= from);
}
