// What only some captures have: unit utilisation, streamed counters, memory latency and regions.

import { count, percent, whole } from "../ui/format.js";
import { bar, partLook } from "../ui/kinds.js";
import { ratio, sum } from "../ui/numbers.js";
import { card, table } from "../ui/table.js";
import { spotLink } from "./links.js";

/** @import { Overview } from "../api.js" */
/** @import { Counters, Markers, MemoryLatency, Units } from "../results.js" */

/** @param {Overview} overview */
export const hardwareCards = ({ report, recording }) => [
  report.units && unitsCard(report.units),
  recording?.counters && countersCard(recording.counters),
  recording?.markers && regionsCard(recording.markers),
  !!recording?.memory_latency.length && latencyCard(recording.memory_latency),
];

/** @param {Units} units */
function unitsCard({ busy_cycles, resident_cycles, hidden_cycles, total_cycles }) {
  const busy = Object.entries(busy_cycles)
    .filter(([, cycles]) => cycles)
    .map(([unit, cycles]) => ({ ...partLook(unit), share: ratio(cycles, resident_cycles) }));
  const hidden = percent(sum(Object.values(hidden_cycles)), sum(Object.values(total_cycles)));
  return card(
    "Unit utilisation",
    `other work on the SIMD hides ${hidden} of instruction time`,
    table(busy, [
      ["unit", "", (unit) => unit.name],
      ["busy", "number", (unit) => percent(unit.share)],
      ["", "bars", bar],
    ]),
  );
}

/** @param {Counters} counters */
function countersCard({ counters, utilisation, interval_cycles, overall_utilisation }) {
  const rows = counters.map((counter, index) => ({
    ...counter,
    name: counter.name ?? `counter ${index + 1}`,
    unit: utilisation.find((unit) => unit.counter === counter.name),
  }));
  const facts = [
    interval_cycles && `every ${count(interval_cycles, "cycle")}`,
    overall_utilisation !== null && `overall utilisation ${percent(overall_utilisation)}`,
  ];
  return card(
    "Streamed counters",
    facts.filter(Boolean).join("; "),
    table(rows, [
      ["counter", "code", (row) => row.name],
      ["total", "number", (row) => whole(row.total)],
      ["peak", "number", (row) => whole(row.peak)],
      ["busy", "number", ({ unit }) => unit && percent(unit.mean)],
      ["at peak", "number", ({ unit }) => unit && percent(unit.peak)],
      ["", "bars", ({ unit }) => unit && bar({ share: Math.min(unit.mean, 1), hue: "accent" })],
    ]),
  );
}

/** @param {Markers} markers */
const regionsCard = ({ regions }) =>
  card(
    "Regions",
    "from shader markers, on every compute unit",
    table(regions, [
      ["region", "elastic", ({ depth, name }) => "\u2003".repeat(depth) + name],
      ["hits", "number", (region) => whole(region.hits)],
      [
        "cycles each",
        "number",
        (region) => !region.is_point && whole(ratio(region.inclusive_cycles, region.hits)),
      ],
      ["share", "number", (region) => !region.is_point && percent(region.share)],
      ["", "bars", ({ share }) => bar({ share, hue: "accent" })],
    ]),
  );

/** @param {MemoryLatency[]} latencies */
const latencyCard = (latencies) =>
  card(
    "Memory latency",
    "cycles from issue to completion, estimated from the level counters",
    table(latencies, [
      ["mean", "number", (row) => `${whole(row.mean_cycles)} ± ${whole(row.error_cycles)}`],
      ["deviation", "number", (row) => whole(row.deviation_cycles)],
      ["hits", "number", (row) => whole(row.hits)],
      ["instruction", "elastic", spotLink],
    ]),
  );
