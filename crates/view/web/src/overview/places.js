// The costliest instructions, waits, barriers and source lines.

import { el } from "../ui/dom.js";
import { amount, hex, mnemonic, percent, shortName, sourceLine, whole } from "../ui/format.js";
import { LEDGER } from "../ui/kinds.js";
import { ratio, sum } from "../ui/numbers.js";
import { card, table } from "../ui/table.js";
import { placeLink, spotLink, traceLink } from "./links.js";

/** @import { Barrier, DispatchReport, Entry } from "../results.js" */

const ROWS = 6;
const BY_SHARE = "by share of wave time";

/** @param {DispatchReport} report */
export const placeCards = (report) =>
  [instructions, lines, waits, barriers].map((make) => make(report));

/** @param {DispatchReport} report */
const instructions = ({ hotspots }) =>
  hotspots.length > 0 &&
  card(
    "Costliest instructions",
    BY_SHARE,
    table(hotspots.slice(0, ROWS), [
      ["share", "number", (spot) => percent(spot.share)],
      ["hits", "number", (spot) => whole(spot.hits)],
      ["cycles each", "number", (spot) => amount(ratio(spot.cycles, spot.hits))],
      ["address", "code faint", (spot) => hex(spot.address)],
      ["instruction", "elastic", spotLink],
      ["", "faint", (spot) => sourceLine(spot.source[0])],
    ]),
  );

/** @param {DispatchReport} report */
function lines({ source }) {
  if (source.has_line_table && !source.one_line_dominates) {
    const rows = table(source.lines.slice(0, ROWS), [
      ["own", "number", (line) => percent(line.self_cycles, source.total_cycles)],
      ["with inlined", "number", (line) => percent(line.inclusive_cycles, source.total_cycles)],
      [
        "line",
        "",
        ({ file, line }) => traceLink({ line: { file, line } }, sourceLine({ file, line })),
      ],
      ["function", "elastic code faint", (line) => shortName(line.function ?? "", 40)],
    ]);
    return card("Costliest source lines", BY_SHARE, rows);
  }
  const blocks = table(source.blocks.slice(0, ROWS), [
    ["share", "number", (block) => percent(block.cycles, source.total_cycles)],
    ["hits", "number", (block) => whole(block.hits)],
    ["instructions", "number", (block) => whole(block.instructions)],
    ["from", "", (block) => placeLink(block)],
    ["to", "elastic code faint", (block) => hex(block.last_address)],
  ]);
  const reason = source.has_line_table
    ? "one line holds most of the code"
    : "there is no line table";
  return source.blocks.length > 0 && card("Costliest basic blocks", reason, blocks);
}

/** @param {DispatchReport} report */
const waits = ({ waits }) =>
  waits.length > 0 &&
  card(
    "Costliest waits",
    "each with what it waits for",
    table(waits.slice(0, ROWS), [
      ["share", "number", (link) => percent(link.share)],
      ["wait", "elastic", (link) => spotLink(link.wait)],
      [
        "for",
        "code",
        ({ load }) => placeLink(load, `${mnemonic(load.instruction)} at ${hex(load.address)}`),
      ],
      ["cycles earlier", "number", (link) => whole(link.median_distance_cycles)],
    ]),
  );

/** What the last wave mostly did while the others waited. @param {Barrier} barrier */
function holdUp({ last_wave_cycles: cycles }) {
  const entries = /** @type {Entry[]} */ (Object.keys(cycles));
  const [most] = entries.sort((one, other) => cycles[other] - cycles[one]);
  const total = sum(Object.values(cycles));
  return most && total > 0 && `${LEDGER[most].name} ${percent(cycles[most], total)}`;
}

/** @param {DispatchReport} report */
const barriers = ({ barriers }) =>
  barriers.length > 0 &&
  card(
    "Costliest barriers",
    "with what holds up the last wave",
    table(barriers.slice(0, ROWS), [
      ["share", "number", (barrier) => percent(barrier.share)],
      [
        "barrier",
        "",
        (barrier) => [placeLink(barrier), el("span", "faint", " ", sourceLine(barrier.source[0]))],
      ],
      ["the last wave is in", "", holdUp],
      ["mostly at", "elastic", ({ last_wave_spot: spot }) => spot && spotLink(spot)],
    ]),
  );
