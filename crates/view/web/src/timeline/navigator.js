import { showHint } from "../app/banner.js";
import { state, update } from "../app/state.js";
import { lengthOf, middleOf, padded } from "../chart/viewport.js";
import { onClockOf } from "../gpu/outline.js";
import { ask, isExported, recall } from "../server/ask.js";
import { whole } from "../ui/format.js";
import { isSelected } from "./blocks.js";
import { exampleOf } from "./example.js";
import { NEARBY_CYCLES, stepAt } from "./steps.js";

/** @import { LoopIteration, Occurrence } from "../api.js" */
/** @import { Span } from "../app/url.js" */
/** @import { Scene, TrackChart } from "./tracks.js" */

/** What is shown around one instruction, at least. */
const CLOSE_UP_CYCLES = 800;

const ITERATION_MARGIN = 0.04;

/** @param {Span} span @param {number} cycle */
const holds = ({ from, to }, cycle) => from <= cycle && cycle < to;

/** Moves the timeline and the selection through iterations, executions, steps and waves. */
export class Navigator {
  #scene;
  #chart;
  /**
   * The last selected execution, so that the next one is found near it.
   * @type {{ row: number, wave: number, at: number } | null}
   */
  #last = null;
  /**
   * The cycle in which moves between waves stay, and the execution where the last of them ended.
   * @type {{ cycle: number, wave: number, at: number } | null}
   */
  #crossing = null;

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
    return holds(this.#sight, cycle);
  }

  /**
   * Where a search starts: the selection if it is in `sight`, or else the middle of that.
   * @param {Span} sight
   */
  #originIn(sight) {
    const last = state.at ?? this.#last?.at;
    const at = last !== undefined && holds(sight, last) ? last : Math.round(middleOf(sight));
    return { at, wave: state.only_wave ?? state.wave ?? undefined };
  }

  /** Where a move starts. It goes by the screen, since a span only limits the costs. */
  get #origin() {
    return this.#originIn(this.#scene.viewport.window);
  }

  /**
   * Whether "only this wave" allows a move to end there.
   * @param {{ wave: number }} goal
   */
  #allows({ wave }) {
    return wave === (state.only_wave ?? wave);
  }

  /**
   * The execution of a row in the same iteration as the last selected one. The nearest is often
   * in another, as a wait can take most of an iteration.
   * @param {number} row
   */
  async #inSameIteration(row) {
    const [last, { program, executions }] = [this.#last, this.#scene];
    const { loop } = program.code;
    if (!last || last.row === row || loop[last.row] !== loop[row]) return null;
    if (last.wave !== state.wave || !this.#allows(last) || !this.#sees(last.at)) return null;
    // An instruction that takes no time shares its cycle with its neighbour.
    const start = { wave: last.wave, at: last.at - Math.sign(row - last.row) };
    const found = await executions.inWave(row, row > last.row ? "next" : "previous", start);
    return found && (!state.span || this.#sees(found.begin)) ? found : null;
  }

  /**
   * The nearest execution of a row that is in sight, or else the nearest.
   * @param {number} row
   */
  async #nearest(row) {
    const query = { ...this.#scene.of, ...this.#originIn(this.#sight), row };
    const nearest = await ask("occurrence", { ...query, which: "nearest" });
    if (!nearest || this.#sees(nearest.begin)) return nearest;
    const other = await ask("occurrence", {
      ...query,
      which: nearest.begin < query.at ? "next" : "previous",
    });
    return other && this.#sees(other.begin) && this.#allows(other) ? other : nearest;
  }

  /** A link can name a wave that is not here; then none is selected. */
  async selectedWave() {
    if (state.wave === null) return null;
    const isOvertaken = this.#scene.executions.startMove();
    return recall("wave", { ...this.#scene.of, wave: state.wave }).catch((error) => {
      if (isOvertaken()) return null;

      showHint(error.message);
      update({ wave: null, at: null });
      return null;
    });
  }

  /**
   * A link can name any cycle. It stands for the execution that holds it, or else the nearest.
   * @param {number} row
   * @param {{ wave: number, at: number }} moment
   */
  async #confirm(row, moment) {
    const { executions } = this.#scene;
    const isOvertaken = executions.startMove();
    const found = await executions.holding(row, moment);
    if (isOvertaken() || found?.begin === moment.at) return;
    if (!found)
      showHint(
        `That instruction does not run in cycle ${whole(moment.at)} of wave ${moment.wave}.`,
      );
    update({ at: found?.begin ?? null });
  }

  /** Finds an execution of an instruction that another pane selected, and shows it. */
  async findSelection() {
    const { program, executions, viewport } = this.#scene;
    const [row, { wave, at }] = [program.selectedRow, state];
    if (wave !== null && at !== null) this.#last = { row, wave, at };
    if (wave !== null && at !== null && row >= 0) return this.#confirm(row, { wave, at });
    if (at !== null || !program.code.executed[row]) return;
    const isOvertaken = executions.startMove();

    const costly = await executions.takeCostly(row);
    const showsSteps = await this.#chart().showsSteps();
    const hasPlace =
      state.cycles || state.span || state.only_wave !== null || (showsSteps && wave !== null);
    const example = costly || hasPlace ? null : await exampleOf(this.#scene, row);
    const found =
      costly ??
      example?.execution ??
      (await this.#inSameIteration(row)) ??
      (await this.#nearest(row));
    if (!found && isExported)
      showHint("That instruction does not run in the cycles that this file holds.");
    if (!found || isOvertaken() || state.at !== null) return;
    if (!this.#allows(found))
      return showHint(`That instruction does not run in wave ${state.only_wave}.`);
    update({ wave: found.wave, at: found.begin, load: null });
    if (example?.iteration && !showsSteps) viewport.glideTo(this.#around(example.iteration));
    else await this.show(found);
  }

  /** Zooms to the selected execution, or else wave. */
  async zoomToSelection() {
    const { executions, viewport } = this.#scene;
    const [wave, { at }] = [await this.selectedWave(), state];
    if (!wave) return;
    const step =
      at === null
        ? null
        : stepAt((await executions.near("wave", wave.track, at)).steps, at + 0.5, 1);
    if (step) viewport.centre(step.begin + step.cycles / 2, Math.max(3 * step.cycles, 60));
    else viewport.glideTo(this.#around(wave));
  }

  /** @param {"typical" | "next" | "previous"} which */
  async goToIteration(which) {
    const { executions, program, viewport } = this.#scene;
    const isOvertaken = executions.startMove();
    const loop = program.code.loops[program.selectedLoop ?? 0];
    const found = loop && (await this.#iteration(which, which === "typical" ? {} : this.#origin));
    if (isOvertaken()) return;

    if (!found)
      return showHint(
        loop
          ? `There is no ${which} iteration here.`
          : "No loop repeated in the traced instructions.",
      );
    if (!this.#allows(found))
      return showHint(
        which === "typical"
          ? `The typical iteration is in wave ${found.wave}. Choose "All waves" to go there.`
          : `Wave ${state.only_wave} has no ${which} iteration.`,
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
    const { of, executions, program } = this.#scene;
    const [row, isOvertaken] = [program.selectedRow, executions.startMove()];
    if (row < 0) return showHint("Select an instruction first.");
    const { at, wave } = this.#origin;
    const found = await ask("occurrence", { ...of, at: state.at ?? at, wave, row, which });
    if (isOvertaken()) return;
    if (!found || !this.#allows(found)) return showHint(`There is no ${which} execution here.`);
    update({ wave: found.wave, at: found.begin });
    return this.show(found);
  }

  /** To the wave's next or previous instruction. @param {1 | -1} direction */
  async goToStep(direction) {
    const { executions, program } = this.#scene;
    const isOvertaken = executions.startMove();
    const [wave, { at }] = [await this.selectedWave(), state];
    if (!wave || at === null) return showHint("Select an instruction first.");
    const { from, to } = this.#scene.tracks;
    const [first, last] = [
      Math.max(from, wave.begin) - NEARBY_CYCLES,
      Math.min(to, wave.end) + NEARBY_CYCLES,
    ];
    for (let cycle = at; first <= cycle && cycle <= last; cycle += direction * NEARBY_CYCLES) {
      const steps = (await executions.near("wave", wave.track, cycle)).steps.filter(
        (step) => step.wave === wave.wave,
      );
      if (isOvertaken()) return;
      if (direction < 0) steps.reverse();
      const current = steps.findIndex((step) => isSelected(step, false, program));
      const step =
        current < 0 ? steps.find(({ begin }) => direction * (begin - at) > 0) : steps[current + 1];
      if (step) return executions.goTo(step);
    }
    return showHint(`This is the wave's ${direction > 0 ? "last" : "first"} instruction here.`);
  }

  /** To what the wave below or above does at the same time. @param {1 | -1} direction */
  async goToWave(direction) {
    const { of, executions, program, tracks, viewport } = this.#scene;
    const [last, isOvertaken] = [this.#crossing, executions.startMove()];
    // The execution that is reached may have begun long before the cycle.
    const isContinued = last?.wave === state.wave && last.at === state.at;
    const own = isContinued ? last.cycle : (state.at ?? this.#origin.at);
    const start = (await this.selectedWave())?.track ?? -1;
    const side = direction > 0 ? "below" : "above";
    for (let track = start + direction; tracks.wave[track]?.has_instructions; track += direction) {
      const [from, to] = [start, track].map((one) => tracks.wave[one]?.engine);
      const cycle = await onClockOf(of, own, from, to);
      if (cycle === null)
        return showHint(
          `The waves ${side} are on SE ${to}, whose clock the trace does not tie to this one.`,
        );
      const { steps, waves } = await executions.near("wave", track, cycle);
      if (isOvertaken()) return;
      const running = waves.find(({ begin, end }) => begin <= cycle && cycle < end);
      const step = stepAt(
        steps.filter(({ wave }) => wave === running?.wave),
        cycle + 0.5,
        NEARBY_CYCLES,
      );
      if (!step) continue;
      this.#crossing = { cycle, wave: step.wave, at: step.begin };
      program.select(step.row, step);
      if (!holds(viewport.window, cycle)) viewport.centre(cycle);
      return;
    }
    return showHint(`No wave ${side} runs in cycle ${whole(own)}.`);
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
  async show({ begin, cycles }) {
    // The rows that scroll into sight may have more steps than those before.
    this.#chart().markSelection((await this.selectedWave())?.track);
    const showsSteps = await this.#chart().showsSteps();
    const { viewport } = this.#scene;
    const { from, to } = viewport.window;
    if (!showsSteps) viewport.centre(begin + cycles / 2, Math.max(CLOSE_UP_CYCLES, 2 * cycles));
    else if (begin < from || begin >= to)
      viewport.centre(begin + Math.min(cycles, (to - from) / 2) / 2);
  }
}
