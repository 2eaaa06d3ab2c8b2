// Where the time goes: by state, and on the matrix pipe.

import { el } from "../ui/dom.js";
import { percent } from "../ui/format.js";
import { bar, LEDGER, partLook, swatch } from "../ui/kinds.js";
import { greatest, ratio, sum } from "../ui/numbers.js";
import { card, table } from "../ui/table.js";

/** @import { DispatchReport, Entry, Pipe, Split } from "../results.js" */
/** @import { Look, WaveState } from "../ui/kinds.js" */

/** Smaller parts go unnamed. */
const MIN_SHARE = 0.01;

/**
 * Each state with its share of the time, and its parts from the greatest down.
 * @param {Split} split
 */
function statesOf({ issuing, stalled, waiting, idle }) {
  /** @param {object} parts @returns {(Look & { cycles: number })[]} */
  const looks = (parts) =>
    Object.entries(parts).map(([key, cycles]) => ({ ...partLook(key), cycles }));
  /** @type {[WaveState, ReturnType<typeof looks>][]} */
  const states = [
    ["issuing", looks(issuing)],
    ["stalled", looks(stalled)],
    ["waiting", looks(waiting)],
    ["idle", [{ name: "between instructions", hue: "idle", cycles: idle }]],
  ];
  const total = sum(states.flatMap(([, parts]) => parts.map(({ cycles }) => cycles)));
  return states.map(([state, parts]) => {
    const segments = parts.map(({ name, hue, cycles }) => {
      const title = `${state}, ${name}: ${percent(cycles, total)}`;
      return { name, hue, state, title, share: ratio(cycles, total) };
    });
    segments.sort((one, other) => other.share - one.share);
    return { state, segments, share: sum(segments.map(({ share }) => share)) };
  });
}

/** @param {Split} split */
export const splitBar = (split) => bar(...statesOf(split).flatMap(({ segments }) => segments));

/** @param {DispatchReport} report */
export function splitCard({ split_cycles: split, has_stalls }) {
  const known = statesOf(split).filter(({ state }) => has_stalls || state !== "stalled");
  const rows = known.map(({ state, share, segments }) => {
    const named = segments.filter(({ share }) => share >= MIN_SHARE).slice(0, 3);
    const parts = named.map(({ name, hue, share }) =>
      el("span", "", swatch(hue, state), `${name} ${percent(share)}`),
    );
    const cells = [
      el("td", "number", percent(share)),
      el("td", "bars", el("div", "legend", parts)),
    ];
    return el("tr", "", el("th", { scope: "row" }, state), cells);
  });
  const parts = el("table", "states", el("tbody", "", rows));
  return card("Where wave time goes", null, el("div", "split-bar", splitBar(split)), parts);
}

/** @param {DispatchReport} report @param {Pipe} pipe */
export function ledgerCard(report, pipe) {
  const { idle_cycles: ledger, idle_bound_cycles: bound, resident_cycles: resident } = pipe;
  const entries = /** @type {Entry[]} */ (Object.keys(LEDGER))
    .filter(
      (entry) => ledger[entry] >= MIN_SHARE * resident || bound[entry] >= 5 * MIN_SHARE * resident,
    )
    .sort((one, other) => ledger[other] - ledger[one]);
  const longest = greatest([resident / 2, ...Object.values(bound)]);
  // Without matrix instructions the VALU is the pipe, and only its stalls leave it idle.
  /** @param {Entry} entry */
  const isStall = (entry) => entry === "valu" && !report.matrix;
  /** @param {Entry} entry */
  const waveTime = (entry) =>
    isStall(entry) ? report.split_cycles.stalled.valu : pipe.wave_cycles[entry];
  /** @param {Entry} entry */
  const bars = (entry) => {
    const node = bar({ ...LEDGER[entry], share: ratio(ledger[entry], bound[entry]) });
    return el("div", { class: "bound", "--share": ratio(bound[entry], longest) }, node);
  };
  const unknown = pipe.unknown_opcodes.join(", ");
  return card(
    report.matrix ? "While the matrix pipe idles" : "While the VALU idles",
    `${percent(1 - pipe.utilisation)} of SIMD time`,
    table(entries, [
      ["some wave is in", "", (entry) => (isStall(entry) ? "VALU stall" : LEDGER[entry].name)],
      ["wave time", "number", (entry) => percent(waveTime(entry), report.wave_cycles)],
      ["ledger", "number", (entry) => percent(ledger[entry], resident)],
      ["at most", "number", (entry) => percent(bound[entry], resident)],
      ["", "bars", bars],
    ]),
    el(
      "p",
      "legend",
      "The ledger gives each idle cycle to one state. The outline is all that the state overlaps.",
    ),
    unknown &&
      el("p", "bad", `Busy time is too low: the cycles of ${unknown} on this GPU are not known.`),
  );
}
