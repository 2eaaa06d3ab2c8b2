import { el } from "../ui/dom.js";
import { count, whole } from "../ui/format.js";
import { greatest } from "../ui/numbers.js";
import { card } from "../ui/table.js";
import { traceLink } from "./links.js";

/** @import { Durations, Wave } from "../api.js" */

/** @param {string} name @param {Wave | null} wave */
const waveLink = (name, wave) =>
  wave &&
  traceLink(
    { wave: wave.wave },
    `${name}: wave ${wave.wave}, ${count(wave.end - wave.begin, "cycle")}`,
  );

/**
 * A histogram of wave lives, whose bars lead to a wave that lived that long.
 * @param {Durations} durations
 */
export function durationsCard({ first_cycles, bin_cycles, counts, examples, median, slowest }) {
  const most = greatest(counts);
  /** @param {number} bin */
  const edge = (bin) => whole(first_cycles + bin * bin_cycles);
  const bars = counts.map((waves, bin) => {
    const wave = examples[bin] ?? null;
    if (wave === null) return el("span", "");
    const title = `${count(waves, "wave")} of ${edge(bin)} to ${edge(bin + 1)} cycles`;
    const node = traceLink({ wave }, el("span", { "--share": waves / most }));
    return Object.assign(node, { title, ariaLabel: title });
  });
  return card(
    "Wave durations",
    `the tallest bar is ${count(most, "wave")}`,
    el("div", "histogram", bars),
    el(
      "div",
      "axis faint",
      [edge(0), "cycles", edge(counts.length)].map((text) => el("span", "", text)),
    ),
    el("p", "axis", waveLink("Median", median), waveLink("Slowest", slowest)),
  );
}
