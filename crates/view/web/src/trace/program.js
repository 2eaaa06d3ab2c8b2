import { state, update } from "../app/state.js";
import { sourceLine } from "../ui/format.js";

/** @import { Code, Frame } from "../api.js" */
/** @import { Line, Place } from "../app/url.js" */

const NO_ROWS = new Set();

/** A dispatch's code, and what the state's selection means in it. */
export class Program {
  /** @type {{ place: Place | null, row: number }} */
  #selected = { place: null, row: -1 };
  /** @type {Map<string, Set<number>> | undefined} */
  #rowsByLine;

  /** @param {Code} code */
  constructor(code) {
    this.code = code;
    this.rows = [...code.address.keys()];
  }

  /** The row of an instruction, or -1. @param {Place} place */
  rowOf({ code_object: id, address }) {
    const { code } = this;
    return code.address.findIndex(
      (one, row) => one === address && (id ?? code.code_object[row]) === code.code_object[row],
    );
  }

  /** @param {number} row */
  placeOf(row) {
    return { code_object: this.code.code_object[row] ?? 0, address: this.code.address[row] ?? 0 };
  }

  /** @param {number | null} row */
  textOf(row) {
    return this.code.text[row ?? -1] ?? "unknown instruction";
  }

  /** The frames of a row, innermost first. @param {number | null} row */
  stackOf(row) {
    const { frame, frames } = this.code;
    /** @type {Frame[]} */
    const stack = [];
    for (let one = frames[frame[row ?? -1] ?? -1]; one; one = frames[one.caller ?? -1])
      stack.push(one);
    return stack;
  }

  /** A line as the state names it. @param {{ file: number, line: number }} frame */
  lineOf({ file, line }) {
    return { file: this.code.files[file] ?? "", line };
  }

  /** `gemm.hip:27`. @param {number | null} row */
  sourceOf(row) {
    const [frame] = this.stackOf(row);
    return sourceLine(frame && this.lineOf(frame));
  }

  /** The selected row, or -1. */
  get selectedRow() {
    const place = state.instruction;
    if (place !== this.#selected.place)
      this.#selected = { place, row: place ? this.rowOf(place) : -1 };
    return this.#selected.row;
  }

  /** The line that was chosen, or else that of the selected row. */
  get selectedLine() {
    const [frame] = this.stackOf(this.selectedRow);
    return state.line ?? (frame ? this.lineOf(frame) : null);
  }

  /** The innermost loop around the selected row. */
  get selectedLoop() {
    return this.code.loop[this.selectedRow] ?? undefined;
  }

  /** Whether a row is in a loop, at any depth. @param {number | null} row @param {number} loop */
  isInLoop(row, loop) {
    let around = this.code.loop[row ?? -1] ?? null;
    while (around !== null && around !== loop) around = this.code.loops[around]?.parent ?? null;
    return around === loop;
  }

  /**
   * The rows that come from a line, or from what is inlined there.
   * @param {Line | null} wanted
   * @returns {ReadonlySet<number>}
   */
  rowsOf(wanted) {
    if (!wanted) return NO_ROWS;
    if (!this.#rowsByLine) {
      this.#rowsByLine = new Map();
      for (const row of this.rows) {
        for (const { file, line } of this.stackOf(row)) {
          const key = `${line} ${this.code.files[file]}`;
          this.#rowsByLine.set(key, (this.#rowsByLine.get(key) ?? new Set()).add(row));
        }
      }
    }
    return this.#rowsByLine.get(`${wanted.line} ${wanted.file}`) ?? NO_ROWS;
  }

  /**
   * Selects a row. Without `execution`, the timeline looks for one.
   * @param {number | null} row
   * @param {{ wave: number, begin: number }} [execution]
   */
  select(row, execution) {
    const instruction = row === null ? null : this.placeOf(row);
    update({
      instruction,
      line: null,
      load: null,
      at: execution?.begin ?? null,
      wave: execution?.wave ?? state.wave,
    });
  }
}
