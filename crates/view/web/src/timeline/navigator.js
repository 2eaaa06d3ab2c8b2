import { showHint } from "../app/banner.js";
import { state, update } from "../app/state.js";
import { lengthOf, middleOf, padded } from "../chart/viewport.js";
import { ask, isExported, recall } from "../server/ask.js";
import { isSelected } from "./blocks.js";
import { stepAt } from "./steps.js";
import { NEARBY_CYCLES, stepsNear } from "./tracks.js";

/** @import { LoopIteration, Occurrence } from "../api.js" */
/** @import { Scene, TrackChart } from "./tracks.js" */

/** What is shown around one instruction, at least. */
const CLOSE_UP_CYCLES = 800;
/** The steps of a longer iteration do not fit on a screen. */
const MOST_ITERATION_STEPS = 500;
const ITERATION_MARGIN = 0.04;

/** Moves the timeline and the selection through iterations, executions, steps and waves. */
export class Navigator {
  #scene;
  #chart;
  /** Where the selection was last, so that the next one is found near it. @type {number | null} */
  #lastCycle = null;

  /** @param {Scene} scene @param {() => TrackChart} chart */
  constructor(scene, chart) {
    this.#scene = scene;
    this.#chart = chart;
  }

  get #sight() {
    return state.span ?? this.#scene.viewport.window;
  }

  /** @param {number} cycle */
  #sees(cycle) {
    return this.#sight.from <= cycle && cycle < this.#sight.to;
  }

  /** Where a search starts: the selection if it is in sight, or else the middle of what is. */
  get #origin() {
    const last = state.at ?? this.#lastCycle;
    const at = last !== null && this.#sees(last) ? last : Math.round(middleOf(this.#sight));
    return { at, wave: state.only_wave ?? state.wave ?? undefined };
  }

  /**
   * The nearest execution of a row that is in sight, or else the nearest.
   * @param {number} row
   */
  async #nearest(row) {
    const query = { ...this.#scene.of, ...this.#origin, row };
    const nearest = await ask("occurrence", { ...query, which: "nearest" });
    if (!nearest || this.#sees(nearest.begin)) return nearest;
    const other = await ask("occurrence", {
      ...query,
      which: nearest.begin < query.at ? "next" : "previous",
    });
    return other && this.#sees(other.begin) ? other : nearest;
  }

  /** A link can name a wave that is not here; then none is selected. */
  async selectedWave() {
    if (state.wave === null) return null;
    return recall("wave", { ...this.#scene.of, wave: state.wave }).catch((error) => {
      showHint(error.message);
      update({ wave: null, at: null });
      return null;
    });
  }

  /** Finds an execution of an instruction that another pane selected, and shows it. */
  async findSelection() {
    const { of, program, viewport } = this.#scene;
    const row = program.selectedRow;
    this.#lastCycle = state.at ?? this.#lastCycle;
    if (state.at !== null || !program.code.executed[row]) return;
    const showsSteps = await this.#chart().showsSteps();
    const loop = program.code.loops[program.selectedLoop ?? -1]?.report;
    const isFree = !state.cycles && !state.span && state.only_wave === null && !showsSteps;
    const typical = isFree && loop ? await this.#iteration("typical", {}) : null;
    const start = typical && { at: Math.max(0, typical.begin - 1), wave: typical.wave };
    const found =
      (start && (await ask("occurrence", { ...of, ...start, row, which: "next" }))) ??
      (await this.#nearest(row));
    if (!found && isExported)
      showHint("That instruction does not run in the cycles that this file holds.");
    if (!found || row !== program.selectedRow || state.at !== null || state.view !== "trace")
      return;
    update({ wave: found.wave, at: found.begin });
    const fits = loop && loop.instructions / loop.iterations <= MOST_ITERATION_STEPS;
    if (typical && fits && found.begin < typical.end) viewport.glideTo(this.#around(typical));
    else await this.#show(found);
  }

  /** Zooms to the selected execution, or else wave. */
  async zoomToSelection() {
    const { of, viewport } = this.#scene;
    const [wave, { at }] = [await this.selectedWave(), state];
    if (!wave) return;
    const step =
      at === null ? null : stepAt(await stepsNear(of, "wave", wave.track, at), at + 0.5, 1);
    if (step) viewport.centre(step.begin + step.cycles / 2, Math.max(3 * step.cycles, 60));
    else viewport.glideTo(this.#around(wave));
  }

  /** @param {"typical" | "next" | "previous"} which */
  async goToIteration(which) {
    const { program, viewport } = this.#scene;
    const loop = program.code.loops[program.selectedLoop ?? 0];
    const found = loop && (await this.#iteration(which, which === "typical" ? {} : this.#origin));
    if (!found)
      return showHint(
        loop ? `There is no ${which} iteration here.` : "No loop repeated in this dispatch.",
      );
    const keepsZoom = which !== "typical" && state.cycles;
    const length = lengthOf(viewport.window);
    // The iteration starts at the same place on screen as the last, so that
    // the eye can compare them.
    const from = found.begin - (length * ITERATION_MARGIN) / (1 + 2 * ITERATION_MARGIN);
    program.select(loop.header_row, found);
    viewport.glideTo(keepsZoom ? { from, to: from + length } : this.#around(found));
  }

  /** @param {"next" | "previous"} which */
  async goToExecution(which) {
    const { of, program } = this.#scene;
    const row = program.selectedRow;
    if (row < 0) return showHint("Select an instruction first.");
    const found = await ask("occurrence", { ...of, ...this.#origin, row, which });
    if (!found) return showHint(`There is no ${which} execution here.`);
    update({ wave: found.wave, at: found.begin });
    return this.#show(found);
  }

  /** To the wave's next or previous instruction. @param {1 | -1} direction */
  async goToStep(direction) {
    const { of, program } = this.#scene;
    const [wave, { at }] = [await this.selectedWave(), state];
    if (!wave || at === null) return showHint("Select an instruction first.");
    const { from, to } = this.#scene.tracks;
    const [first, last] = [
      Math.max(from, wave.begin) - NEARBY_CYCLES,
      Math.min(to, wave.end) + NEARBY_CYCLES,
    ];
    for (let cycle = at; first <= cycle && cycle <= last; cycle += direction * NEARBY_CYCLES) {
      const steps = (await stepsNear(of, "wave", wave.track, cycle)).filter(
        (step) => step.wave === wave.wave,
      );
      if (direction < 0) steps.reverse();
      const current = steps.findIndex((step) => isSelected(step, false, program));
      const step =
        current < 0 ? steps.find(({ begin }) => direction * (begin - at) > 0) : steps[current + 1];
      if (!step) continue;
      program.select(step.row, step);
      return this.#show(step);
    }
    return showHint(`This is the wave's ${direction > 0 ? "last" : "first"} instruction here.`);
  }

  /** To what the wave below or above does in the same cycle. @param {1 | -1} direction */
  async goToWave(direction) {
    const { of, program, tracks } = this.#scene;
    const { at } = this.#origin;
    const start = (await this.selectedWave())?.track ?? -1;
    for (let track = start + direction; tracks.wave[track]; track += direction) {
      const step = stepAt(await stepsNear(of, "wave", track, at), at + 0.5, NEARBY_CYCLES);
      if (step) return program.select(step.row, step);
    }
  }

  /**
   * @param {"typical" | "next" | "previous"} which
   * @param {object} seek
   * @returns {Promise<LoopIteration | null>}
   */
  #iteration(which, seek) {
    const { of, program } = this.#scene;
    return ask("iteration", { ...of, ...seek, which, loop: program.selectedLoop });
  }

  /** @param {{ begin: number, end: number }} part */
  #around({ begin, end }) {
    return padded({ from: begin, to: end }, ITERATION_MARGIN);
  }

  /**
   * Moves only if the execution cannot be seen.
   * @param {Pick<Occurrence, "begin" | "cycles">} execution
   */
  async #show({ begin, cycles }) {
    const showsSteps = await this.#chart().showsSteps();
    const { viewport } = this.#scene;
    const { from, to } = viewport.window;
    if (!showsSteps) viewport.centre(begin + cycles / 2, Math.max(CLOSE_UP_CYCLES, 2 * cycles));
    else if (begin < from || begin >= to)
      viewport.centre(begin + Math.min(cycles, (to - from) / 2) / 2);
  }
}
