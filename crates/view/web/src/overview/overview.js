import { dispatchNames, toDispatch } from "../app/dispatches.js";
import { showWhenReady } from "../app/loading.js";
import { link } from "../app/state.js";
import { recall } from "../server/ask.js";
import { el } from "../ui/dom.js";
import { count, percent, shortName, whole } from "../ui/format.js";
import { bar } from "../ui/kinds.js";
import { ratio, sum } from "../ui/numbers.js";
import { card, table } from "../ui/table.js";
import { durationsCard } from "./durations.js";
import { findingsCard } from "./findings.js";
import { hardwareCards } from "./hardware.js";
import { headlineTiles, kernelHeading } from "./headline.js";
import { healthBox } from "./health.js";
import { loopsCard } from "./loops.js";
import { placeCards } from "./places.js";
import { ledgerCard, splitCard } from "./time.js";

/** @import { Capture } from "../api.js" */
/** @import { Subject } from "../app/dispatches.js" */

const LISTED_DISPATCHES = 10;
/** So few findings leave room under them for the histogram. */
const FEW_FINDINGS = 2;

/** @param {Subject} subject @param {AbortSignal} signal */
export async function overviewView({ capture, of }, signal) {
  const overview = await recall("overview", of);
  const { report } = overview;
  const pipe = report.matrix ?? report.valu;
  const histogram = el("div", "column durations");
  // It needs the index, which a large capture takes longer to make than its report.
  if (report.measured_waves)
    showWhenReady(histogram, recall("durations", of).then(durationsCard), signal);
  const findings = [pipe && findingsCard(report, pipe)];
  const time = [splitCard(report), pipe && ledgerCard(report, pipe)];
  (report.findings.length > FEW_FINDINGS ? time : findings).push(histogram);
  const costs = [
    el("div", "columns", el("div", "column", findings), el("div", "column", time)),
    loopsCard(report),
  ];
  const unseen = `${count(report.launched_waves, "wave")} of this dispatch ran, but none had its instructions traced.`;
  return el(
    "div",
    "sheet",
    kernelHeading(report),
    !report.waves && el("p", "", unseen),
    healthBox(capture.health),
    headlineTiles(overview),
    report.measured_waves > 0 && costs,
    el("div", "columns", placeCards(report), hardwareCards(overview)),
    capture.dispatches.length > 1 && dispatchesCard(capture),
  );
}

/** @param {Capture} capture */
function dispatchesCard(capture) {
  const names = dispatchNames(capture);
  const total = sum(capture.dispatches.map((entry) => entry.wave_cycles));
  const rows = capture.dispatches
    .map((entry, index) => ({
      ...entry,
      name: names[index],
      share: ratio(entry.wave_cycles, total),
    }))
    .sort((one, other) => other.share - one.share);
  return card(
    "Dispatches",
    rows.length > LISTED_DISPATCHES
      ? `the costliest of ${whole(rows.length)}; the picker above has all`
      : "by wave time",
    table(rows.slice(0, LISTED_DISPATCHES), [
      ["dispatch", "number", (row) => row.name],
      ["kernel", "elastic code", (row) => link(toDispatch(row.name), shortName(row.kernel, 100))],
      ["traced waves", "number", (row) => whole(row.waves)],
      ["instructions", "number", (row) => whole(row.instructions)],
      ["wave time", "number", (row) => percent(row.share)],
      ["", "bars", ({ share }) => bar({ share, hue: "accent" })],
    ]),
  );
}
