import { el } from "../ui/dom.js";
import { card, linkTo, traceLink } from "../ui/sections.js";

/** @import { Advice, AdviceItem } from "../api.js" */

/** @param {Advice} advice */
export const findingsCard = ({ heading, items }) =>
  card(heading.title, heading.caption, el("ol", "findings", items.map(findingItem)));

/** @param {AdviceItem} item */
function findingItem({ title, place, evidence, advice, stake, stake_share }) {
  // A finding without an instruction is about occupancy, which the GPU view shows.
  const link = place?.link ? linkTo(place.link, title) : traceLink({ view: "gpu" }, title);
  return el(
    "li",
    "",
    el("div", { class: "stake", "--share": stake_share }, el("b", "", stake), "at stake"),
    el(
      "div",
      "",
      el("header", "", el("h3", "", link)),
      place?.link && el("p", "place clipped", linkTo(place.link, el("code", "", place.text))),
      el("p", "faint", evidence),
      el("p", "advice", advice),
    ),
  );
}
