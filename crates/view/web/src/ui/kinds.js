// The kinds of instruction and how each is painted, the same in every view.

import { KINDS } from "../names.js";
import { el } from "./dom.js";

/** @import { Fill } from "../api.js" */

/** @type {(typeof KINDS)[number]} */
const OTHER = { name: "other", hue: "other", waits: false };

export const HUES = /** @type {const} */ ([
  "matrix",
  "valu",
  "vmem",
  "lds",
  "salu",
  "smem",
  "barrier",
  "other",
  "idle",
]);

/** @typedef {(typeof HUES)[number]} Hue */

/** @param {number | null | undefined} kind */
export const kindLook = (kind) => KINDS[kind ?? -1] ?? OTHER;

/** @param {number | null | undefined} kind */
export const isWait = (kind) => kindLook(kind).waits;

/** @typedef {{ share: number, hue: Hue | "accent" | "good" | "bad", state?: Fill, title?: string }} Segment */

/** Segments side by side, each as wide as its share of the bar. @param {...Segment} segments */
export function bar(...segments) {
  const parts = segments
    .filter(({ share }) => share > 0)
    .map(({ share, hue, state = "", title }) =>
      el("span", { class: `paint ${state}`, "--hue": `var(--${hue})`, "--share": share, title }),
    );
  return el("span", "bar", parts);
}

/** @param {Segment["hue"]} hue @param {Fill} [state] */
export const swatch = (hue, state = "issuing") =>
  el("span", { class: `swatch paint ${state}`, "--hue": `var(--${hue})` });

/** The key to hues and fills. */
export function legend() {
  /** @type {Fill[]} */
  const states = ["issuing", "stalled", "waiting"];
  const looks = HUES.flatMap((hue) =>
    hue === "other" ? OTHER : (KINDS.find((kind) => kind.hue === hue) ?? []),
  );
  return el(
    "div",
    "legend",
    looks.map(({ name, hue }) => el("span", "", swatch(hue), name)),
    el("span", "spacer"),
    states.map((state) => el("span", "", swatch("other", state), state)),
  );
}
