// The selection as one execution of an instruction, and the executions that it leads to.

import { showHint } from "../app/banner.js";
import { keepPlace, state } from "../app/state.js";
import { ask, recall } from "../server/ask.js";
import { NEARBY_CYCLES, stepsOf } from "../timeline/steps.js";
import { limits } from "./costs.js";

/** @import { DispatchQuery, Occurrence, TrackKind } from "../api.js" */
/** @import { Step } from "../timeline/steps.js" */
/** @import { Program } from "./program.js" */

/** @typedef {Pick<Occurrence, "wave" | "begin" | "cycles"> & { row: number | null }} Execution */

/** A load can be outstanding while its wave passes the same wait about so often. */
const MOST_WAITS_PASSED = 16;

/** Finds executions. It does not need the timeline, which comes later than the listing. */
export class Executions {
  /** Brings an execution into sight. The timeline sets it. @type {(one: Execution) => unknown} */
  show = () => {};
  /** The row that was selected for its cost, until it has an execution. */
  #costlyRow = -1;
  #of;
  #program;
  #signal;

  /** @param {DispatchQuery} of @param {Program} program @param {AbortSignal} signal */
  constructor(of, program, signal) {
    this.#signal = signal;
    this.#of = of;
    this.#program = program;
  }

  /**
   * Starts a move that waits for replies. The result tells whether it has been overtaken, because
   * the user has selected something else or left the view; then it must change nothing.
   */
  startMove() {
    const [row, { wave, at }] = [this.#program.selectedRow, state];
    return () =>
      this.#signal.aborted ||
      row !== this.#program.selectedRow ||
      (at !== null && (wave !== state.wave || at !== state.at));
  }

  /** Selects an execution and shows it. @param {Execution} execution */
  async goTo(execution) {
    this.#program.select(execution.row, execution);
    await this.show(execution);
  }

  /** The same, so that Back undoes it. @param {Execution} execution */
  #jumpTo(execution) {
    keepPlace();
    return this.goTo(execution);
  }

  /**
   * What a track holds around a cycle.
   * @param {TrackKind} by
   * @param {number} track
   * @param {number} cycle
   */
  async near(by, track, cycle) {
    const from = Math.max(0, Math.round(cycle) - NEARBY_CYCLES);
    const window = { from, to: from + 2 * NEARBY_CYCLES, width: 4096 };
    const reply = await ask("timeline", { ...this.#of, ...window, by, first: track, count: 1 });
    return { steps: stepsOf(reply, track) ?? [], waves: reply.tracks[0]?.waves ?? [] };
  }

  /**
   * The execution of a row after or before a cycle, if that is in the same wave.
   * @param {number} row
   * @param {"next" | "previous"} which
   * @param {{ wave: number, at: number }} start
   */
  async inWave(row, which, start) {
    const found = await ask("occurrence", { ...this.#of, ...start, row, which });
    return found?.wave === start.wave ? found : null;
  }

  /**
   * The execution of a row that holds a cycle of a wave. A link may name any cycle.
   * @param {number} row
   * @param {{ wave: number, at: number }} moment
   */
  async holding(row, { wave, at }) {
    const found = await this.inWave(row, "previous", { wave, at: at + 1 });
    return found && at < found.begin + Math.max(1, found.cycles) ? found : null;
  }

  /** Selects a row at once, and has its longest execution follow. @param {number} row */
  selectCostly(row) {
    keepPlace();
    this.#costlyRow = row;
    this.#program.select(row);
  }

  /** The longest execution of a row, if that row was just selected for its cost. @param {number} row */
  async takeCostly(row) {
    const isCostly = row === this.#costlyRow;
    const found = isCostly ? await this.#longest(row) : null;
    if (row === this.#costlyRow || !isCostly) this.#costlyRow = -1;
    return found;
  }

  /**
   * Goes from the selected wait to the execution that it waited for.
   * @param {number | undefined} usualRow Its usual load, for a wait that does not run where there is a timeline.
   */
  async goToAwaited(usualRow) {
    const [isOvertaken, hasExecution] = [this.startMove(), state.at !== null];
    const wait = await this.#selectedStep();
    const load = wait && (await this.#loadOf(wait));
    if (isOvertaken()) return;
    if (load) return this.#jumpTo(load);
    if (wait?.awaited) return showHint("The load that it waited for is not in the timeline.");
    if (usualRow === undefined) return showHint("Select a wait for a load first.");
    if (wait) return showHint("This time the wait had no load to wait for.");
    return hasExecution
      ? showHint("The wait does not run in that cycle.")
      : this.#program.select(usualRow);
  }

  /**
   * Selects the load of the selected wait, or the wait of the selected load. If the selected
   * execution is linked to one of that row, it is that one.
   * @param {number} row
   */
  async goToLinked(row) {
    const isOvertaken = this.startMove();
    const step = await this.#selectedStep();
    const isItsLoad = step?.awaited?.load_row === row;
    const linked = step && (await (isItsLoad ? this.#loadOf(step) : this.#waitFor(step, row)));
    if (isOvertaken()) return;
    if (linked) return this.#jumpTo(linked);
    if (step) showHint("The selected execution is linked to none of that instruction.");
    return this.#program.select(row);
  }

  /** @param {number} row */
  #longest(row) {
    return ask("costly", { ...this.#of, ...limits(), row, which: "longest" });
  }

  /** A row that has no execution yet stands for its longest. */
  async #selectedStep() {
    const [row, { wave, at }] = [this.#program.selectedRow, state];
    if (row < 0) return null;
    const isChosen = wave !== null && at !== null;
    const one = await (isChosen ? this.holding(row, { wave, at }) : this.#longest(row));
    return one && this.#stepOf(one);
  }

  /** @param {Omit<Execution, "cycles">} execution */
  async #stepOf({ wave, begin, row }) {
    const { track } = await recall("wave", { ...this.#of, wave });
    const { steps } = await this.near("wave", track, begin);
    return steps.find((step) => step.wave === wave && step.begin === begin && step.row === row);
  }

  /** @param {Step} wait */
  async #loadOf({ wave, awaited }) {
    if (!awaited || awaited.load_row === null) return null;
    return this.inWave(awaited.load_row, "previous", { wave, at: awaited.load_issue + 1 });
  }

  /** The execution of the wait in `row` that waited for `load`. @param {Step} load @param {number} row */
  async #waitFor(load, row) {
    const issue = load.begin + load.stall;
    for (let [at, passed] = [load.begin, 0]; passed < MOST_WAITS_PASSED; passed++) {
      const wait = await this.inWave(row, "next", { wave: load.wave, at });
      if (!wait) break;
      const awaited = (await this.#stepOf(wait))?.awaited;
      if (awaited?.load_row === load.row && awaited.load_issue === issue) return wait;
      if (awaited && awaited.load_issue > issue) break;
      at = wait.begin;
    }
    return null;
  }
}
