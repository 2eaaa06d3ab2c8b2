// The flame graph of the inline stacks.

import { update, watch } from "../app/state.js";
import { sourceLine } from "../ui/format.js";
import { FlameGraph } from "./flame.js";

/** @import { Call } from "../api.js" */
/** @import { CurrentCosts } from "../trace/costs.js" */
/** @import { Program } from "../trace/program.js" */

/** @param {Program} program @param {CurrentCosts} costs @param {AbortSignal} signal */
export function stackGraph(program, costs, signal) {
  const graph = new FlameGraph("Inline stacks", "Flame graph");
  /** @param {{ call: Call, rows: number[] }} one */
  const partOf = ({ call, rows }) => {
    const line = call.called_from && program.lineOf(call.called_from);
    return {
      cost: call,
      label: call.label,
      name: call.function,
      remark: line && `inlined at ${sourceLine(line)}`,
      select: () => {
        const [row = 0] = costs.ranked(rows);
        update({ instruction: program.placeOf(row), line, at: null });
      },
      isCurrent: () => rows.includes(program.selectedRow),
    };
  };
  costs.watch(() => graph.show(withRows(costs.value.calls).map(partOf), costs.value.total_cycles));
  watch(["instruction"], () => graph.markSelection(), signal);
  return graph.node;
}

/**
 * Each call with its rows and those of all that is inlined into it.
 * @param {Call[]} calls
 */
function withRows(calls) {
  /** @type {{ call: Call, rows: number[] }[]} */
  const path = [];
  return calls.map((call) => {
    const one = { call, rows: [] };
    path.splice(call.depth, Infinity, one);
    for (const holder of path) for (const row of call.rows) holder.rows.push(row);
    return one;
  });
}
