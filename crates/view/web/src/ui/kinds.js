// The kinds of instruction and how each is painted, the same in every view.

import { el } from "./dom.js";

/** @import { Kind } from "../api.js" */
/** @import { Entry } from "../results.js" */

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
/** @typedef {"issuing" | "stalled" | "waiting" | "idle"} WaveState */
/** @typedef {{ name: string, hue: Hue }} Look */

/** By the keys of the time split. @type {Record<string, Look>} */
const PARTS = {
  matrix: { name: "matrix", hue: "matrix" },
  valu: { name: "VALU", hue: "valu" },
  vmem: { name: "vector memory", hue: "vmem" },
  lds: { name: "LDS", hue: "lds" },
  salu: { name: "SALU", hue: "salu" },
  smem: { name: "scalar memory", hue: "smem" },
  branch: { name: "branch", hue: "other" },
  message: { name: "message", hue: "other" },
  barrier: { name: "barrier", hue: "barrier" },
  store_drain: { name: "store drain", hue: "vmem" },
  translation: { name: "address translation", hue: "other" },
};

/** @param {string} key @returns {Look} */
export const partLook = (key) => PARTS[key] ?? { name: key, hue: "other" };

const UNITS = ["matrix", "valu", "vmem", "lds", "salu", "smem", "branch", "message"];
const WAITS = [
  "vmem",
  "lds",
  "smem",
  "barrier",
  "other",
  "store_drain",
  "sleep",
  "translation",
  "unexplained",
];
const KINDS = [...UNITS, ...WAITS].map(partLook);

export const KIND_COUNT = KINDS.length;

/** @param {Kind | null | undefined} kind */
export const kindLook = (kind) => KINDS[kind ?? -1] ?? partLook("other");

/** @param {Kind | null | undefined} kind */
export const isWait = (kind) => (kind ?? 0) >= UNITS.length;

/** @type {Record<Entry, Look & { state: WaveState }>} */
export const LEDGER = {
  vmem_issue: { name: "vector memory issue", hue: "vmem", state: "issuing" },
  vmem_wait: { name: "vector memory wait", hue: "vmem", state: "waiting" },
  lds_issue: { name: "LDS issue", hue: "lds", state: "issuing" },
  lds_wait: { name: "LDS wait", hue: "lds", state: "waiting" },
  smem_wait: { name: "scalar memory wait", hue: "smem", state: "waiting" },
  valu: { name: "VALU", hue: "valu", state: "issuing" },
  scalar: { name: "scalar", hue: "salu", state: "issuing" },
  other: { name: "other", hue: "other", state: "issuing" },
  barrier: { name: "barrier", hue: "barrier", state: "waiting" },
  store_drain: { name: "store drain", hue: "vmem", state: "waiting" },
  nothing: { name: "between instructions", hue: "idle", state: "idle" },
};

/** @typedef {{ share: number, hue: Hue | "accent" | "good" | "bad", state?: WaveState, title?: string }} Segment */

/** Segments side by side, each as wide as its share of the bar. @param {...Segment} segments */
export function bar(...segments) {
  const parts = segments
    .filter(({ share }) => share > 0)
    .map(({ share, hue, state = "", title }) =>
      el("span", { class: `paint ${state}`, "--hue": `var(--${hue})`, "--share": share, title }),
    );
  return el("span", "bar", parts);
}

/** @param {Segment["hue"]} hue @param {WaveState} [state] */
export const swatch = (hue, state = "issuing") =>
  el("span", { class: `swatch paint ${state}`, "--hue": `var(--${hue})` });

/** The key to hues and fills. */
export function legend() {
  /** @type {WaveState[]} */
  const states = ["issuing", "stalled", "waiting"];
  const looks = HUES.filter((hue) => hue !== "idle").map(partLook);
  return el(
    "div",
    "legend",
    looks.map(({ name, hue }) => el("span", "", swatch(hue), name)),
    el("span", "spacer"),
    states.map((state) => el("span", "", swatch("other", state), state)),
  );
}
