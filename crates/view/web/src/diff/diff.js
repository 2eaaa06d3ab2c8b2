// Two captures: what changed, beside their listings.

import { dispatchNames, toDispatch } from "../app/dispatches.js";
import { sideName } from "../app/sides.js";
import { healthBox } from "../overview/health.js";
import { isExported, recall } from "../server/ask.js";
import { el } from "../ui/dom.js";
import { sectionCard } from "../ui/sections.js";
import { split } from "../ui/split.js";
import { PairedListings } from "./listings.js";
import { comparisonOf, listingsOf, pairOf } from "./pair.js";

/** @import { PairSheet, Section } from "../api.js" */
/** @import { Subject } from "../app/dispatches.js" */

/** @param {Subject} subject @param {AbortSignal} signal */
export async function diffView(subject, signal) {
  const { diff, health, paired, unpaired } = await comparisonOf(subject.capture);
  const pair = await pairOf(subject);
  const names = dispatchNames(await recall("capture", { side: "a" }));
  /** An exported file lists every pair, and holds one. @param {Section} section */
  const card = (section) =>
    sectionCard(section, (index) =>
      isExported ? null : { capture: "a", ...toDispatch(names[index]) },
    );
  const others = [diff.dispatches.length > (pair ? 1 : 0) && card(paired), ...unpaired.map(card)];
  const problems = [
    !diff.check_before.sound && healthBox(diff.check_before, health[0]),
    !diff.check_after.sound && healthBox(diff.check_after, health[1]),
  ];
  if (!pair) {
    const title = diff.dispatches.length
      ? "The other capture has no dispatch to compare with this one"
      : "A and B have no kernel in common";
    return el("div", "sheet empty", el("h2", "", title), problems, others);
  }
  const { sheet } = pair;
  const sides = { a: sideName("a", subject.capture), b: sideName("b", subject.capture) };
  const verdict = verdictCard(sheet, [sides.a.label, sides.b.label]);
  const cards = [verdict, ...problems, ...sheet.sections.map(card), ...others];
  if (!sheet.is_comparable) return el("div", "sheet", cards);
  const { programs, alignment } = await listingsOf(pair);
  signal.throwIfAborted();
  const a = { ...sides.a, page: pair.a.page, program: programs.a };
  const b = { ...sides.b, page: pair.b.page, program: programs.b };
  const listings = new PairedListings(alignment, { a, b }, signal);
  return split("summary", "columns", 0.4, el("div", "diff-summary", cards), listings.node);
}

/** @param {PairSheet} sheet @param {string[]} labels */
const verdictCard = ({ kernels, verdict, change, reason, facts, sides, caveats }, labels) =>
  el(
    "section",
    { class: "card diff-verdict", "aria-label": "Verdict" },
    el("code", "faint", kernels.join(" ")),
    el("h1", verdict.tone, verdict.text),
    [change, reason].map((text) => text && el("p", "", text)),
    facts.map(([subject, text]) => el("p", "", el("b", "", subject), `: ${text}`)),
    sides.map((text, index) => el("p", "faint", `${labels[index]}: ${text}`)),
    caveats.map((text) => el("p", "faint", text)),
  );
