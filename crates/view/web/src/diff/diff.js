// Two captures: what changed, beside their listings.

import { dispatchNames, toDispatch } from "../app/dispatches.js";
import { state } from "../app/state.js";
import { healthBox } from "../overview/health.js";
import { recall } from "../server/ask.js";
import { Program } from "../trace/program.js";
import { el } from "../ui/dom.js";
import { sectionCard } from "../ui/sections.js";
import { split } from "../ui/split.js";
import { PairedListings } from "./listings.js";

/** @import { PairSheet, Section, SideName } from "../api.js" */
/** @import { Subject } from "../app/dispatches.js" */

/** @param {Subject} subject @param {AbortSignal} signal */
export async function diffView({ of }, signal) {
  const [comparison, { paths }] = await Promise.all([recall("diff", {}), recall("status", {})]);
  const { diff, pairs, sheets, health, paired, unpaired } = comparison;
  const chosen = pairs.findIndex((pair) => pair[state.capture].includes(of.dispatch));
  const pair = state.dispatch ? chosen : 0;
  const [indices, sheet] = [pairs[pair], sheets[pair]];
  const names = dispatchNames(await recall("capture", { side: "a" }));
  /** @param {Section} section */
  const card = (section) =>
    sectionCard(section, (index) => ({ capture: "a", ...toDispatch(names[index]) }));
  const others = [pairs.length > (sheet ? 1 : 0) && card(paired), ...unpaired.map(card)];
  const problems = [
    !diff.check_before.sound && healthBox(diff.check_before, health[0]),
    !diff.check_after.sound && healthBox(diff.check_after, health[1]),
  ];
  if (!indices || !sheet) {
    const title = pairs.length
      ? "The other capture has no dispatch to compare with this one"
      : "These captures have no dispatches to compare";
    return el("div", "sheet empty", el("h2", "", title), problems, others);
  }
  const cards = [verdictCard(sheet), ...problems, ...sheet.sections.map(card), ...others];
  if (!sheet.is_comparable) return el("div", "sheet", cards);
  /** @param {SideName} side @param {string} [path] */
  const load = async (side, path = "") => {
    const [dispatch = 0] = indices[side];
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
  const listings = new PairedListings(alignment, { a, b }, signal);
  return split("summary", "columns", 0.4, el("div", "diff-summary", cards), listings.node);
}

/** @param {PairSheet} sheet */
const verdictCard = ({ kernels, verdict, change, reason, facts, sides, caveats }) =>
  el(
    "section",
    { class: "card diff-verdict", "aria-label": "Verdict" },
    el("code", "faint", kernels.join(" ")),
    el("h1", verdict.tone, verdict.text),
    [change, reason].map((text) => text && el("p", "", text)),
    facts.map(([subject, text]) => el("p", "", el("b", "", subject), `: ${text}`)),
    [`A: ${sides[0]}`, `B: ${sides[1]}`, ...caveats].map((text) => el("p", "faint", text)),
  );
