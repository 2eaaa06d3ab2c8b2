import { notice } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { pane } from "../ui/split.js";
import { regionGraph } from "./regions.js";
import { stackGraph } from "./stacks.js";
import { SourceText } from "./text.js";

/** @import { DispatchQuery } from "../api.js" */
/** @import { CurrentCosts } from "../trace/costs.js" */
/** @import { Program } from "../trace/program.js" */

/**
 * @param {DispatchQuery} of
 * @param {Program} program
 * @param {CurrentCosts} costs
 * @param {AbortSignal} signal
 */
export function sourcePane(of, program, costs, signal) {
  const title = el("h2", "", "Source");
  if (!program.code.files.length) {
    const [hip, triton] = ["-gline-tables-only", "TRITON_DISABLE_LINE_INFO=0"].map((text) =>
      el("code", "", text),
    );
    const remedy = notice(
      "No line table",
      "Compile with ",
      hip,
      " or, for Triton, set ",
      triton,
      ".",
    );
    return pane("Source", el("div", "toolbar", title), remedy, regionGraph(of, costs));
  }
  const text = new SourceText(of, program, costs, signal);
  const titles = el(
    "div",
    "source-line titles",
    el("span", ""),
    el("span", { class: "number", title: "With all that is inlined into the line" }, "total"),
    el("span", { class: "number", title: "The line's own instructions" }, "self"),
    el("span", "number", "line"),
  );
  return pane(
    "Source",
    el("div", "toolbar", title, text.picker),
    text.problem,
    titles,
    text.node,
    stackGraph(program, costs, signal),
    regionGraph(of, costs),
  );
}
