import { el } from "../ui/dom.js";
import { amount, hex, percent, sourceLine, whole } from "../ui/format.js";
import { card, table } from "../ui/table.js";
import { placeLink } from "./links.js";
import { splitBar } from "./time.js";

/** @import { DispatchReport, Loop } from "../results.js" */

/** @param {Loop} loop */
const loopName = ({ code_object, header, source, parent }) => [
  placeLink({ code_object, address: header }),
  el("span", "faint", " ", sourceLine(source[0]), parent !== null && ` inside ${hex(parent)}`),
];

/** @param {DispatchReport} report */
export function loopsCard({ loops, loops_truncated, phase_cycles: phases, wave_cycles }) {
  if (!loops.length) return null;
  const shares = /** @type {const} */ (["before", "inside", "between", "after"])
    .filter((phase) => phases[phase])
    .map((phase) => `${percent(phases[phase], wave_cycles)} ${phase}`);
  return card(
    loops_truncated ? "Costliest loops" : "Loops",
    `wave time is ${shares.join(", ")}`,
    table(loops, [
      ["header", "", loopName],
      ["share", "number", (loop) => percent(loop.share)],
      ["iterations per wave", "number", (loop) => amount(loop.iterations / loop.waves)],
      ["instructions each", "number", (loop) => amount(loop.instructions / loop.iterations)],
      ["period", "number", (loop) => whole(loop.period_cycles.mean)],
      ["median", "number", (loop) => whole(loop.period_cycles.median)],
      ["95th percentile", "number", (loop) => whole(loop.period_cycles.p95)],
      ["pipe busy", "number", (loop) => percent(loop.pipe_utilisation)],
      ["where its time goes", "bars", (loop) => splitBar(loop.split_cycles)],
    ]),
  );
}
