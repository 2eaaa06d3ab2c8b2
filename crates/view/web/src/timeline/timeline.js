// The timeline's pane: its toolbar, its keys, and its link to the selection.

import { keyHint, onKeys } from "../app/keys.js";
import { state, update, watch } from "../app/state.js";
import { followKeys } from "../chart/gestures.js";
import { readout, spanText } from "../chart/readout.js";
import { Viewport } from "../chart/viewport.js";
import { isExported, oneAtATime, recall } from "../server/ask.js";
import { button, buttonGroup, chooser, notice } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { whole } from "../ui/format.js";
import { legend } from "../ui/kinds.js";
import { greatest } from "../ui/numbers.js";
import { Navigator } from "./navigator.js";
import { rowsByUnit, rowsByWave } from "./rows.js";
import { TrackChart } from "./tracks.js";

/** @import { DispatchQuery } from "../api.js" */
/** @import { Executions } from "../trace/executions.js" */
/** @import { Program } from "../trace/program.js" */

const MOST_MARKER_LANES = 6;
/** A key that is held down must not run far ahead of a slow connection. */
const MOST_WAITING_MOVES = 4;
const WITHOUT_INSTRUCTIONS =
  "No instructions were traced. Each bar is a wave, and under it is what it wrote into the trace.";

/**
 * @param {DispatchQuery} of
 * @param {Program} program
 * @param {Executions} executions
 * @param {AbortSignal} signal
 */
export async function timelinePane(of, program, executions, signal) {
  const [tracks, { recording }] = await Promise.all([recall("tracks", of), recall("overview", of)]);
  signal.throwIfAborted();
  if (!tracks.wave.length)
    return notice("No timeline", "No wave has instructions in these cycles.");
  const depths = recording?.markers?.regions.map(({ depth }) => depth + 1) ?? [];
  const viewport = new Viewport("", tracks, signal);
  const scene = {
    of,
    tracks,
    program,
    executions,
    viewport,
    markerLanes: Math.min(greatest(depths), MOST_MARKER_LANES),
  };
  const hasInstructions = tracks.wave.some((track) => track.has_instructions);
  const waves = new TrackChart(scene, rowsByWave(tracks), "Timeline by wave", signal);
  const charts = {
    waves,
    units: hasInstructions
      ? new TrackChart(scene, rowsByUnit(tracks), "Timeline by unit", signal)
      : waves,
  };
  const navigator = new Navigator(scene, () => charts[state.rows]);
  executions.show = (execution) => navigator.show(execution);
  const holder = el("div", "pane");
  watch(["rows"], () => fill(holder, charts[state.rows].stage.node), signal);

  const selection = el("output", { "aria-label": "Selected execution" });
  const follow = oneAtATime(async () => {
    const chart = charts[state.rows];
    chart.load();
    const wave = await navigator.selectedWave();
    fill(
      selection,
      wave && `Wave ${wave.wave}`,
      wave && state.at !== null && `, cycle ${whole(state.at)}`,
    );
    await chart.ready;
    chart.markSelection(wave?.track);
    await navigator.findSelection();
  });
  watch(["instruction", "line", "wave", "at", "rows"], follow, signal);
  watch(["instruction", "line", "at"], () => charts[state.rows].stage.repaint(), signal);
  if (!state.cycles && !state.instruction) navigator.zoomToSelection();

  const moves = movesOf(navigator);
  const toggleRows = () => update({ rows: state.rows === "waves" ? "units" : "waves" });
  onKeys({ ...moves, rows: toggleRows }, signal);
  followKeys(viewport, () => navigator.zoomToSelection(), signal);
  const toolbar = el(
    "div",
    "toolbar",
    el("h2", "", "Timeline"),
    hasInstructions &&
      chooser(
        "rows",
        [
          ["waves", "Waves", keyHint("rows")],
          ["units", "Units", keyHint("rows")],
        ],
        signal,
      ),
    program.code.loops.length > 0 &&
      buttonGroup(
        "Iterations",
        button("‹", keyHint("previousIteration"), moves.previousIteration),
        button("Typical iteration", keyHint("typicalIteration"), moves.typicalIteration),
        button("›", keyHint("nextIteration"), moves.nextIteration),
      ),
    selection,
    isExported && el("span", "faint", `This file holds cycles ${spanText(tracks)}`),
    readout(viewport, recording?.clock?.shader_hertz, signal),
  );
  return [
    toolbar,
    holder,
    el("div", "footer", hasInstructions ? legend() : el("div", "legend", WITHOUT_INSTRUCTIONS)),
  ];
}

/**
 * The navigator's moves, which run in turn because each starts where the last ended.
 * @param {Navigator} navigator
 */
function movesOf(navigator) {
  let [last, waiting] = [Promise.resolve(), 0];
  /** @param {() => Promise<void>} move @returns {(event?: Event) => void} */
  const inTurn = (move) => (event) => {
    if (event instanceof KeyboardEvent && event.repeat && waiting >= MOST_WAITING_MOVES) return;
    waiting++;
    last = last.then(move, move).finally(() => waiting--);
  };
  return {
    typicalIteration: inTurn(() => navigator.goToIteration("typical")),
    nextIteration: inTurn(() => navigator.goToIteration("next")),
    previousIteration: inTurn(() => navigator.goToIteration("previous")),
    nextExecution: inTurn(() => navigator.goToExecution("next")),
    previousExecution: inTurn(() => navigator.goToExecution("previous")),
    nextStep: inTurn(() => navigator.goToStep(1)),
    previousStep: inTurn(() => navigator.goToStep(-1)),
    waveBelow: inTurn(() => navigator.goToWave(1)),
    waveAbove: inTurn(() => navigator.goToWave(-1)),
  };
}
