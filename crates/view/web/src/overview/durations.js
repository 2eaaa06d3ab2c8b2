import { el } from "../ui/dom.js";
import { greatest } from "../ui/numbers.js";
import { card, traceLink } from "../ui/sections.js";

/** @import { Durations } from "../api.js" */

/**
 * A histogram of wave lives, whose bars lead to a wave that lived that long.
 * @param {Durations} durations
 */
export function durationsCard({
  counts,
  examples,
  titles,
  caption,
  axis,
  labels,
  median,
  slowest,
}) {
  const tallest = greatest(counts);
  const bars = counts.map((waves, bin) => {
    const wave = examples[bin] ?? null;
    if (wave === null) return el("span", "");
    const node = traceLink({ wave }, el("span", { "--share": waves / tallest }));
    return Object.assign(node, { title: titles[bin], ariaLabel: titles[bin] });
  });
  const ticks = axis.map((text) => el("span", "", text));
  const links = [median, slowest].map(
    (one, index) => one && traceLink({ wave: one.wave }, labels[index]),
  );
  return card(
    "Wave durations",
    caption,
    el("div", "histogram", bars),
    el("div", "axis faint", ticks),
    el("p", "axis", links),
  );
}
