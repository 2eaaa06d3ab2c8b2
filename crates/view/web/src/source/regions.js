// The flame graph of the regions between markers.

import { showHint } from "../app/banner.js";
import { update } from "../app/state.js";
import { lengthOf, padded } from "../chart/viewport.js";
import { ask, oneAtATime, recall } from "../server/ask.js";
import { lacksCycles, lacksWave } from "../server/exported.js";
import { limits } from "../trace/costs.js";
import { count } from "../ui/format.js";
import { FlameGraph } from "./flame.js";

/** @import { DispatchQuery, RegionCost } from "../api.js" */
/** @import { CurrentCosts } from "../trace/costs.js" */

const MARGIN = 0.1;

/**
 * It is hidden while there is no region.
 * @param {DispatchQuery} of
 * @param {CurrentCosts} costs
 */
export function regionGraph(of, costs) {
  const graph = new FlameGraph("Markers", "Flame graph of markers");
  graph.node.hidden = true;
  const refresh = oneAtATime(async () => {
    const { recording } = await recall("overview", of);
    if (!recording?.markers) return;
    const { regions, total_cycles } = await ask("regions", { ...of, ...limits() });
    graph.show(regions.map(partOf), total_cycles);
    graph.node.hidden = !regions.length;
  });
  costs.watch(refresh);
  return graph.node;
}

/** @param {RegionCost} region */
function partOf(region) {
  const { name, longest } = region;
  const remark = `at most ${count(lengthOf(longest), "cycle")} at a time, in wave ${longest.wave}`;
  const select = () => {
    if (lacksWave(longest.wave) || lacksCycles(longest))
      return showHint("This file leaves out the longest passage of that region.");
    const cycles = padded(longest, MARGIN);
    update({ wave: longest.wave, at: null, instruction: null, line: null, cycles });
  };
  return { cost: region, label: name, name, remark, select };
}
