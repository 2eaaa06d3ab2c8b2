// The view as the fragment of a URL. People keep these links: never change what a key means.

import { hex } from "../ui/format.js";

/**
 * @typedef {{ from: number, to: number }} Span
 * @typedef {{ code_object: number | null, address: number }} Place
 * @typedef {{ file: string, line: number }} Line
 */

/**
 * How a value is read from a URL and written to one. Text that makes no sense reads as `null`.
 * @template Value
 * @typedef {{ initial: Value, read(text: string): Value | null, write(value: Value): string }} Field
 */

/**
 * @template {string} const Choice
 * @param {Choice} initial
 * @param {...Choice} others
 * @returns {Field<Choice>}
 */
const oneOf = (initial, ...others) => ({
  initial,
  read: (text) => [initial, ...others].find((choice) => choice === text) ?? null,
  write: String,
});

/**
 * @template Value
 * @param {RegExp} pattern
 * @param {(groups: (string | undefined)[]) => Value | null} read
 * @param {(value: Value) => string} write
 * @returns {Field<Value | null>}
 */
const optional = (pattern, read, write) => ({
  initial: null,
  read: (text) => {
    const match = pattern.exec(text);
    return match && read(match.slice(1));
  },
  write,
});

/** @type {Field<string>} */
const text = { initial: "", read: String, write: String };

const integer = optional(/^(\d{1,15})$/, ([digits]) => Number(digits), String);

/** @type {Field<Span | null>} */
const span = optional(
  /^(\d{1,15})-(\d{1,15})$/,
  ([from, to]) => (Number(from) < Number(to) ? { from: Number(from), to: Number(to) } : null),
  ({ from, to }) => `${Math.round(from)}-${Math.round(to)}`,
);

/** @type {Field<Place | null>} */
const place = optional(
  /^(?:(\d{1,15}):)?(0x[\da-f]{1,16})$/i,
  ([id, address]) => ({ code_object: id ? Number(id) : null, address: Number(address) }),
  ({ code_object, address }) => (code_object === null ? "" : `${code_object}:`) + hex(address),
);

/** @type {Field<Line | null>} */
const line = optional(
  /^(.+):(\d{1,9})$/s,
  ([file = "", number]) => ({ file, line: Number(number) }),
  ({ file, line }) => `${file}:${line}`,
);

const FIELDS = {
  view: oneOf("", "overview", "trace", "gpu", "diff", "sweep"),
  capture: oneOf("a", "b"),
  dispatch: text,
  instruction: place,
  line,
  load: place,
  wave: integer,
  at: integer,
  cycles: span,
  span,
  only_wave: integer,
  rows: oneOf("waves", "units"),
  cost: oneOf("total", "wave", "hit"),
  latency: oneOf("all", "exposed"),
  sort: oneOf("address", "cost", "hits", "stall", "idle"),
  cold: oneOf("folded", "shown"),
  search: text,
  gpu_cycles: span,
  gpu_span: span,
  gpu_rows: oneOf("compact", "tall"),
  gpu_formula: text,
  in_a: place,
  in_b: place,
  diff_search: text,
  pair_a: text,
  pair_b: text,
  sweep_search: text,
  sweep_sort: oneOf(
    "time",
    "microseconds",
    "folder",
    "dispatch",
    "gpu",
    "kernel",
    "waves",
    "bound",
    "health",
  ),
  sweep_order: oneOf("falling", "rising"),
  theme: oneOf("system", "light", "dark"),
};

/** @typedef {{ readonly [Key in keyof typeof FIELDS]: (typeof FIELDS)[Key]["initial"] }} State */

const fields = /** @type {[keyof State, Field<unknown>][]} */ (Object.entries(FIELDS));

/** @param {string} fragment */
export function readState(fragment) {
  const given = new URLSearchParams(fragment.replace(/^#/, ""));
  const values = fields.map(([key, { initial, read }]) => [
    key,
    read(given.get(key) ?? "") ?? initial,
  ]);
  return /** @type {State} */ (Object.fromEntries(values));
}

/** @param {State} state */
export function writeState(state) {
  const changed = fields.filter(([key, { initial }]) => state[key] !== initial);
  const pairs = changed.map(([key, { write }]) => [key, write(state[key])]);
  // Colons and slashes are allowed in a fragment, and easier to read than their escapes.
  return `#${new URLSearchParams(pairs)}`.replace(/%3A|%2F/g, decodeURIComponent);
}
