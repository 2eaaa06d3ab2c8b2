import { dispatchNames, toDispatch } from "../app/dispatches.js";
import { showWhenReady } from "../app/loading.js";
import { recall } from "../server/ask.js";
import { el } from "../ui/dom.js";
import { sectionCard } from "../ui/sections.js";
import { durationsCard } from "./durations.js";
import { findingsCard } from "./findings.js";
import { healthBox } from "./health.js";
import { rooflineCard } from "./roofline.js";
import { scrollByKeys } from "./scrolling.js";

/** @import { Head, Section, Tile } from "../api.js" */
/** @import { Subject } from "../app/dispatches.js" */

/** So few findings leave room under them for the histogram. */
const FEW_FINDINGS = 2;

/** @param {Subject} subject @param {AbortSignal} signal */
export async function overviewView({ capture, of }, signal) {
  const { sheet } = await recall("overview", of);
  const { head, answer, structure, split, pipe, loops, details, advice, side, roofline } = sheet;
  const names = dispatchNames(capture);
  /** @param {Section | null} section */
  const card = (section) => section && sectionCard(section, (index) => toDispatch(names[index]));
  const histogram = el("div", "column durations");
  // It needs the index, which a large capture takes longer to make than its report.
  if (split) showWhenReady(histogram, recall("durations", of).then(durationsCard), signal);
  const findings = [card(answer), advice && findingsCard(advice)];
  const time = [card(structure), card(split), card(pipe)];
  (advice && advice.items.length > FEW_FINDINGS ? time : findings).push(histogram);
  const node = el(
    "div",
    "sheet",
    heading(head),
    healthBox(capture.health, capture.verdict),
    el("div", "tiles", head.tiles.map(tile)),
    split && el("div", "columns", el("div", "column", findings), el("div", "column", time)),
    side.length > 0 && el("div", "columns", side.map(card), roofline && rooflineCard(roofline)),
    card(loops),
    el("div", "columns", !split && card(structure), details.map(card)),
    card(capture.table),
  );
  return scrollByKeys(node, signal);
}

/** @param {Head} head */
const heading = ({ kernel, short_kernel, launch, resources, listed, caveat }) =>
  el(
    "header",
    "",
    el("h1", { title: kernel }, short_kernel),
    el("p", "faint", launch, resources && ` · ${resources}`),
    el("p", "faint", listed.join(" · ")),
    el("p", "bad", caveat),
  );

/** @param {Tile} tile */
const tile = ({ title, value, unit, remark }) =>
  el(
    "section",
    { class: "tile", "aria-label": title },
    el("h2", "", title),
    el("p", "tile-value", value, " ", el("small", "", unit)),
    el("p", "faint", remark),
  );
