// What is above and below the listing's lines.

import { state, update, watch } from "../app/state.js";
import { spanText } from "../chart/readout.js";
import { isExported } from "../server/ask.js";
import { isLimited } from "../trace/costs.js";
import { button, chooser } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { count, hex, mnemonic } from "../ui/format.js";
import { isBlank, sortOf } from "./entries.js";
import { selectedLinks } from "./lines.js";

/** @import { Costs } from "../api.js" */
/** @import { State } from "../app/url.js" */
/** @import { CurrentCosts } from "../trace/costs.js" */
/** @import { Executions } from "../trace/executions.js" */
/** @import { Program } from "../trace/program.js" */

const MOST_LINKS = 3;

/** @param {AbortSignal} signal */
export function costControls(signal) {
  const scale = chooser(
    "cost",
    [
      ["total", "Total", "Cycles of all waves"],
      ["wave", "Per wave", "Cycles of one wave, on average"],
      ["hit", "Per hit", "Cycles of one execution, on average"],
    ],
    signal,
  );
  const latency = chooser(
    "latency",
    [
      ["all", "All", "Every cycle that an instruction owns"],
      [
        "exposed",
        "Exposed",
        "Its share of the idle ledger: the cycles in which the pipe stood idle; not with a span or one wave",
      ],
    ],
    signal,
  );
  const cold = button("Cold code", "Show the instructions that did not run", () => {
    update({ cold: state.cold === "shown" ? "folded" : "shown" });
  });
  const show = () => {
    cold.ariaPressed = String(state.cold === "shown");
    for (const choice of latency.querySelectorAll("button")) choice.disabled = isLimited();
  };
  watch(["cold", "span", "only_wave"], show, signal);
  return [scale, latency, cold];
}

/** The columns' titles, which sort by them. @param {CurrentCosts} costs @param {AbortSignal} signal */
export function columnTitles(costs, signal) {
  /** @param {State["sort"]} sort @param {string} text @param {string} meaning */
  const title = (sort, text, meaning) => {
    const node = button(text, `Sort by ${meaning}`, () =>
      update({ sort: sortOf(costs.value) === sort ? "address" : sort }),
    );
    const show = () => {
      node.ariaPressed = String(sortOf(costs.value) === sort);
      node.disabled = isBlank(costs.value, sort);
    };
    watch(["sort"], show, signal);
    costs.watch(show);
    return Object.assign(node, { className: "number" });
  };
  return el(
    "div",
    "line titles",
    el("span", ""),
    el("span", "number", "share"),
    title("cost", "cycles", "the cycles that an instruction owns"),
    title("stall", "stall", "the cycles before its issue"),
    title("idle", "idle", "the cycles between the last instruction and this one"),
    title("hits", "hits", "executions"),
    title("address", "address", "address"),
    el("span", "gutter"),
    el("span", "", "instruction"),
  );
}

/**
 * What the costs cover, and the wait links of the selected instruction.
 * @param {Program} program
 * @param {CurrentCosts} costs
 * @param {Executions} executions
 * @param {AbortSignal} signal
 */
export function listingFooter(program, costs, executions, signal) {
  const node = el("div", "footer listing-footer");
  const show = () =>
    fill(
      node,
      el("span", "clipped spacer", linkTexts(program, costs.value, executions)),
      scope(costs),
    );
  watch(["instruction", "wave", "span"], show, signal);
  costs.watch(show);
  return node;
}

/** @param {CurrentCosts} costs */
function scope({ value, isLimited }) {
  const { span, only_wave, wave } = state;
  const whose = isLimited && only_wave !== null ? `wave ${only_wave}` : count(value.waves, "wave");
  // The last cycle that counts, as `annotate --cycles` takes it.
  const when =
    isLimited && span ? `, cycles ${spanText({ from: span.from, to: span.to - 1 })}` : "";
  const caveat = isExported && span ? "; this file has no costs for a span" : "";
  const toggle =
    only_wave !== null
      ? button("All waves", "Count every wave", () => update({ only_wave: null }))
      : wave !== null &&
        button(`Only wave ${wave}`, "Count only the selected wave", () =>
          update({ only_wave: wave }),
        );
  return [
    el("output", { class: "faint", "aria-label": "Costs cover" }, whose + when + caveat),
    !isExported && toggle,
  ];
}

/** @param {Program} program @param {Costs} costs @param {Executions} executions */
const linkTexts = (program, costs, executions) =>
  selectedLinks(program, costs)
    .slice(0, MOST_LINKS)
    .map((link, index) => {
      const isWait = link.wait_row === program.selectedRow;
      const row = isWait ? link.load_row : link.wait_row;
      const name = `${mnemonic(program.textOf(row))} ${hex(program.placeOf(row).address)}`;
      const distance = `usually ${link.distance} ${isWait ? "earlier" : "later"}`;
      const across = link.from_earlier_iteration && ", across iterations";
      return [
        index ? "; or " : isWait ? "Waits for " : "Awaited by ",
        button(name, link.waited, () => executions.goToLinked(row)),
        `, ${distance}`,
        across,
      ];
    });
