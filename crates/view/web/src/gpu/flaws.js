// Marks what a cut or damaged trace does not show.

import { el } from "../ui/dom.js";
import { swatch } from "../ui/kinds.js";

/** @import { Flaw } from "../api.js" */
/** @import { Band, Pen } from "../chart/pen.js" */

/** The flaws that touch a cycle. @param {Flaw[]} flaws @param {number} cycle */
export const flawsAt = (flaws, cycle) =>
  flaws.filter(({ unknown_from }) => cycle >= (unknown_from ?? -Infinity));

/** Hatches the cycles that any of `flaws` touches. @param {Pen} pen @param {Flaw[]} flaws @param {Band} band */
export function paintFlaws(pen, flaws, band) {
  const from = Math.min(...flaws.map(({ unknown_from }) => unknown_from ?? -Infinity));
  if (from >= pen.window.to) return;
  pen.faded(0.3, () => pen.block(pen.palette.barrier.hatch, from, Infinity, band));
}

/** A tooltip's line about some flaws. @param {Flaw[]} flaws @returns {[string, string] | false} */
export const flawFact = (flaws) =>
  flaws.length > 0 && ["incomplete", flaws.map(({ engine }) => `SE ${engine}`).join(", ")];

/** The key to the hatching. @param {Flaw[]} flaws */
export function flawNote(flaws) {
  const text = flaws.map(({ text }) => text).join(" ");
  return (
    flaws.length > 0 &&
    el("p", { class: "bad clipped", role: "note", title: text }, swatch("barrier", "stalled"), text)
  );
}
