// Numbers and names, written as the command line writes them.

import { ratio } from "./numbers.js";

/** @import { SourceFrame } from "../results.js" */

/** @param {number} digits */
const fixed = (digits) =>
  new Intl.NumberFormat("en-US", {
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
    roundingMode: digits ? "halfEven" : "halfExpand",
  }).format;

/** `1,235`. */
export const whole = fixed(0);

/** `12.3`. */
export const decimal = fixed(1);

/** With a decimal if it is small and not whole. @param {number} value */
export const amount = (value) =>
  Math.abs(value) < 100 && !Number.isInteger(value) ? decimal(value) : whole(value);

/**
 * `12.3%`.
 * @param {number} part
 * @param {number} [of]
 */
export const percent = (part, of = 1) => `${decimal(ratio(100 * part, of))}%`;

/**
 * `+12` or `−12`.
 * @param {number} value
 * @param {(size: number) => string} [write]
 */
export const signed = (value, write = amount) => (value < 0 ? "−" : "+") + write(Math.abs(value));

/**
 * `1 wave` or `1,024 waves`.
 * @param {number} value
 * @param {string} noun
 */
export const count = (value, noun) => `${amount(value)} ${noun}${value === 1 ? "" : "s"}`;

/** @param {number} address */
export const hex = (address) => `0x${address.toString(16)}`;

/** @param {string} path */
export const fileName = (path) => path.split(/[/\\]/).findLast(Boolean) ?? path;

/** `gemm.hip:27`. @param {Pick<SourceFrame, "file" | "line"> | null | undefined} frame */
export const sourceLine = (frame) => (frame ? `${fileName(frame.file)}:${frame.line}` : "");

/** @param {string} instruction */
export const mnemonic = (instruction) => instruction.split(" ", 1)[0] ?? "";

/**
 * A demangled name that loses its most deeply nested arguments until it has at most `length`
 * characters, or none are left.
 * @param {string} name
 * @param {number} length
 */
export function shortName(name, length) {
  const shorter = [Infinity, 2, 1].map((depth) => nestedAtMost(name, depth));
  return shorter.find((text) => text.length <= length) ?? nestedAtMost(name, 0);
}

/** @param {string} name @param {number} limit */
function nestedAtMost(name, limit) {
  let [short, depth] = ["", 0];
  for (const character of name) {
    if (">)".includes(character)) depth = Math.max(0, depth - 1);
    if (depth <= limit) short += character;
    if ("<(".includes(character) && depth++ === limit) short += "…";
  }
  return short;
}
