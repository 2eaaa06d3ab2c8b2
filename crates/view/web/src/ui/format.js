// Writes what the page itself knows: counts, positions on a chart, addresses and file names.
// Shares and means come rounded from the server.

/** `1,235`. */
export const whole = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 }).format;

/** `1,235` or `12.3`. */
export const amount = new Intl.NumberFormat("en-US", { maximumFractionDigits: 1 }).format;

/** `12,346`, `1.235` or `0.001235`. */
export const significant = new Intl.NumberFormat("en-US", {
  maximumFractionDigits: 0,
  maximumSignificantDigits: 4,
  roundingPriority: "morePrecision",
}).format;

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

/** `gemm.hip:27`. @param {{ file: string, line: number } | null | undefined} frame */
export const sourceLine = (frame) => (frame ? `${fileName(frame.file)}:${frame.line}` : "");

/** @param {string} instruction */
export const mnemonic = (instruction) => instruction.split(" ", 1)[0] ?? "";
