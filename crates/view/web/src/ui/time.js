// A kernel's time in words.

import { count, whole } from "./format.js";

/** @import { Time } from "../results.js" */

/** `3,330 cycles`, `at least 3,330 cycles` or `unknown`. @param {Time} time */
export function timeText({ cycles, at_least_cycles: bound }) {
  if (cycles !== null) return count(cycles, "cycle");
  return bound === null ? "unknown" : `at least ${count(bound, "cycle")}`;
}

/** What goes with `timeText`: the microseconds, or why there is no time. @param {Time} time */
export function timeRemark({ cycles, microseconds, timed_launches: launches }) {
  if (cycles === null) return "the capture does not show one whole launch";
  const decimals = [10, 100].filter((limit) => (microseconds ?? 0) < limit).length;
  return [
    microseconds !== null && `${microseconds.toFixed(decimals)} µs`,
    launches > 1 && `the median of ${whole(launches)} launches`,
  ]
    .filter(Boolean)
    .join(", ");
}
