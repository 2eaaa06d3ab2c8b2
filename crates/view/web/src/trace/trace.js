// The three linked panes.

import { showHint } from "../app/banner.js";
import { onKeys } from "../app/keys.js";
import { showWhenReady } from "../app/loading.js";
import { state, update, watch } from "../app/state.js";
import { listingPane } from "../listing/listing.js";
import { emptyCapture } from "../overview/health.js";
import { recall } from "../server/ask.js";
import { sourcePane } from "../source/source.js";
import { timelinePane } from "../timeline/timeline.js";
import { hex } from "../ui/format.js";
import { pane, split } from "../ui/split.js";
import { CurrentCosts } from "./costs.js";
import { Executions } from "./executions.js";
import { Program } from "./program.js";

/** @import { DispatchQuery } from "../api.js" */
/** @import { Subject } from "../app/dispatches.js" */

/** @param {Subject} subject @param {AbortSignal} signal */
export async function traceView({ capture, entry, of }, signal) {
  if (!entry.waves && !(await hasShaderData(of)))
    return emptyCapture(capture, "No wave of this dispatch had its instructions traced");
  const [code, costs] = await Promise.all([recall("code", of), CurrentCosts.load(of, signal)]);
  signal.throwIfAborted();
  const program = new Program(code);
  const executions = new Executions(of, program, signal);
  watch(["line", "instruction"], () => completeSelection(program, costs), signal);
  onKeys({ clear: clearSelection }, signal);
  const timeline = pane("Timeline");
  showWhenReady(timeline, timelinePane(of, program, executions, signal), signal);
  if (!entry.waves) return timeline;
  const listing = listingPane(program, costs, executions, signal);
  const source = sourcePane(of, program, costs, signal);
  const lower = split("listing", "columns", code.files.length ? 0.6 : 0.75, listing, source);
  return split("timeline", "rows", Math.min(0.46, 0.28 + 0.03 * entry.waves), timeline, lower);
}

/** For a dispatch without instructions. @param {DispatchQuery} of */
async function hasShaderData(of) {
  const { markers, shader_data } = (await recall("overview", of)).recording;
  return Boolean(markers ?? shader_data) && (await recall("tracks", of)).wave.length > 0;
}

/**
 * A chosen line stands for its costliest instruction.
 * @param {Program} program
 * @param {CurrentCosts} costs
 */
function completeSelection(program, costs) {
  if (state.instruction && program.selectedRow < 0) {
    showHint(`This dispatch has no instruction at ${hex(state.instruction.address)}.`);
  }
  if (!state.line || state.instruction) return;
  const [row] = costs.ranked(program.rowsOf(state.line));
  if (row !== undefined) update({ instruction: program.placeOf(row), at: null });
}

function clearSelection() {
  if (state.span || state.only_wave !== null) update({ span: null, only_wave: null });
  else update({ instruction: null, line: null, wave: null, at: null });
}
