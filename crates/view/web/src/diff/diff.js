// Two captures: what changed, beside their listings.

import { dispatchNames, toDispatch } from "../app/dispatches.js";
import { link, state } from "../app/state.js";
import { healthBox } from "../overview/health.js";
import { recall } from "../server/ask.js";
import { Program } from "../trace/program.js";
import { el } from "../ui/dom.js";
import { shortName } from "../ui/format.js";
import { split } from "../ui/split.js";
import { card, table } from "../ui/table.js";
import { timeChange, VERDICTS } from "./changes.js";
import { PairedListings } from "./listings.js";
import { causeCards, figuresCard, verdictCard } from "./summary.js";

/** @import { Comparison, Side } from "../api.js" */
/** @import { Subject } from "../app/dispatches.js" */
/** @import { Diff } from "../results.js" */

const LISTED_DISPATCHES = 20;

/** @param {Subject} subject @param {AbortSignal} signal */
export async function diffView({ of }, signal) {
  const [comparison, { paths }] = await Promise.all([recall("diff", {}), recall("status", {})]);
  const { diff, pairs } = comparison;
  const chosen = pairs.findIndex((pair) => pair[state.capture].includes(of.dispatch));
  const pair = state.dispatch ? chosen : 0;
  const [indices, compared] = [pairs[pair], diff.dispatches[pair]];
  const names = dispatchNames(await recall("capture", { side: "a" }));
  const others = [
    pairs.length > (compared ? 1 : 0) && pairsCard(comparison, names),
    unpairedCard(diff),
  ];
  if (!indices || !compared) {
    const title = pairs.length
      ? "The other capture has no dispatch to compare with this one"
      : "These captures have no dispatches to compare";
    return el("div", "sheet empty", el("h2", "", title), problems(diff), others);
  }
  /** @param {Side} side @param {string} [path] */
  const load = async (side, path = "") => {
    const [dispatch] = indices[side];
    const [capture, code] = await Promise.all([
      recall("capture", { side }),
      recall("code", { side, dispatch }),
    ]);
    return { program: new Program(code), dispatch: dispatchNames(capture)[dispatch] ?? "", path };
  };
  const [a, b, alignment] = await Promise.all([
    load("a", paths[0]),
    load("b", paths[1]),
    recall("alignment", { pair }),
  ]);
  signal.throwIfAborted();
  if (compared.verdict === "not_comparable")
    return el("div", "sheet", verdictCard(compared), problems(diff), others);
  const summary = el(
    "div",
    "diff-summary",
    verdictCard(compared),
    problems(diff),
    figuresCard(compared),
    causeCards(compared),
    others,
  );
  return split(
    "summary",
    "columns",
    0.35,
    summary,
    new PairedListings(alignment, { a, b }, signal).node,
  );
}

/** @param {Diff} diff */
const problems = ({ check_before: A, check_after: B }) =>
  Object.entries({ A, B }).map(
    ([name, health]) => !health.sound && healthBox(health, `Capture ${name}`),
  );

/** @param {Comparison} comparison @param {string[]} names Those of A's dispatches. */
function pairsCard({ diff, pairs }, names) {
  const rows = diff.dispatches
    .slice(0, LISTED_DISPATCHES)
    .map((one, index) => ({ ...one, name: names[pairs[index]?.a[0] ?? -1] }));
  return card(
    "Kernels in both",
    "by their time in A",
    table(rows, [
      ["A", "number", (row) => row.before.dispatch],
      ["B", "number", (row) => row.after.dispatch],
      [
        "kernel",
        "elastic code",
        (row) => link({ capture: "a", ...toDispatch(row.name) }, shortName(row.before.kernel, 40)),
      ],
      ["time", "number", (row) => timeChange(row)],
      ["", "", ({ verdict }) => el("span", VERDICTS[verdict].style, VERDICTS[verdict].word)],
    ]),
  );
}

/** @param {Diff} diff */
function unpairedCard({ only_before: A, only_after: B }) {
  const rows = Object.entries({ A, B }).flatMap(([side, all]) =>
    all.slice(0, LISTED_DISPATCHES).map((one) => ({ ...one, side })),
  );
  const columns = table(rows, [
    ["only in", "", (row) => row.side],
    ["dispatch", "number", (row) => row.dispatch],
    ["kernel", "elastic code", (row) => shortName(row.kernel, 40)],
  ]);
  return rows.length > 0 && card("Kernels without a pair", "they pair by their names", columns);
}
