import { el } from "../ui/dom.js";
import { card, linkTo, traceLink } from "../ui/sections.js";

/** @import { Advice, AdviceItem } from "../api.js" */

/** @param {Advice} advice */
export const findingsCard = ({ heading, items, remark }) =>
  card(
    heading.title,
    heading.caption,
    el("ol", "findings", items.map(findingItem)),
    remark && el("p", "faint", remark),
  );

/** @param {AdviceItem} item */
function findingItem({ title, place, evidence, advice, figure, figure_share, meaning }) {
  // A finding without an instruction is about occupancy, which the GPU view shows.
  const link = place?.link ? linkTo(place.link, title) : traceLink({ view: "gpu" }, title);
  return el(
    "li",
    "",
    el("div", { class: "stake", "--share": figure_share }, el("b", "", figure), meaning),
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
