import { el } from "../ui/dom.js";
import { hex, percent, sourceLine, whole } from "../ui/format.js";
import { ratio } from "../ui/numbers.js";
import { card } from "../ui/table.js";
import { placeLink, traceLink } from "./links.js";

/** @import { DispatchReport, Finding, Pipe } from "../results.js" */

/** @param {DispatchReport} report @param {Pipe} pipe */
export function findingsCard({ findings }, pipe) {
  if (!findings.length) {
    const reason = pipe.unknown_opcodes.length
      ? "None: they need the cycles of every matrix instruction."
      : `None: no known pattern has ${percent(0.05)} of SIMD time at stake.`;
    return card("Findings", null, el("p", "faint", reason));
  }
  const items = findings.map((finding) => findingItem(finding, pipe.resident_cycles));
  return card(
    "Findings",
    "by the SIMD time at stake; their gains overlap",
    el("ol", "findings", items),
  );
}

/** @param {Finding} finding @param {number} resident */
function findingItem({ title, place, evidence, advice, stake_cycles, max_gain }, resident) {
  const stake = ratio(stake_cycles, resident);
  const where =
    place && [hex(place.address), sourceLine(place.source[0])].filter(Boolean).join(" · ");
  return el(
    "li",
    "",
    el(
      "div",
      { class: "stake", "--share": stake },
      el("b", "", `${whole(100 * stake)}%`),
      "at stake",
    ),
    el(
      "div",
      "",
      el(
        "header",
        "",
        // A finding without an instruction is about occupancy, which the GPU view shows.
        el("h3", "", place ? placeLink(place, title) : traceLink({ view: "gpu" }, title)),
        el("span", "faint", `up to ${whole(100 * max_gain)}% less time`),
      ),
      place &&
        el("p", "place clipped", placeLink(place, el("code", "", place.instruction)), " ", where),
      el("p", "faint", evidence),
      el("p", "advice", advice),
    ),
  );
}
