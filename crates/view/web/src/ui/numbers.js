/** @param {number} value @param {number} least @param {number} most */
export const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

/** @param {number} part @param {number} whole */
export const ratio = (part, whole) => (whole ? part / whole : 0);

/** @param {readonly number[]} values */
export const sum = (values) => values.reduce((total, value) => total + value, 0);

/**
 * The greatest of `values`, or 0. Spreading a long list into `Math.max` overflows the stack.
 * @param {readonly number[]} values
 */
export const greatest = (values) => values.reduce((most, value) => Math.max(most, value), 0);

/**
 * How many of the numbers from 0 below `length` pass a test that only a
 * first stretch of them passes.
 * @param {number} length
 * @param {(index: number) => boolean} isBefore
 */
export function partitionPoint(length, isBefore) {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isBefore(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * The mean of `values` in one of a number of other `columns` of the same span.
 * @param {number[]} values
 * @param {number} column
 * @param {number} columns
 */
export function meanIn(values, column, columns) {
  const [from, to] = [(column * values.length) / columns, ((column + 1) * values.length) / columns];
  let total = 0;
  for (let at = Math.floor(from); at < to; at++)
    total += (values[at] ?? Number.NaN) * (Math.min(at + 1, to) - Math.max(at, from));
  return total / (to - from);
}
