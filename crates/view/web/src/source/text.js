import { update, watch } from "../app/state.js";
import { oneAtATime, recall } from "../server/ask.js";
import { el, fill } from "../ui/dom.js";
import { fileName } from "../ui/format.js";
import { bar } from "../ui/kinds.js";
import { greatest, ratio } from "../ui/numbers.js";
import { VirtualList } from "../ui/virtual-list.js";
import { highlighted } from "./highlight.js";

/** @import { Costs, DispatchQuery, Source } from "../api.js" */
/** @import { CurrentCosts } from "../trace/costs.js" */
/** @import { Program } from "../trace/program.js" */

/** One source file with the cost of each line. It follows the selection from file to file. */
export class SourceText {
  picker = el("select", { class: "clipped", "aria-label": "Source file" });
  problem = el("p", { class: "source-problem faint", hidden: true });
  /** @type {{ file: number, source: Source } | null} */
  #shown = null;
  /** The numbers of the lines that are listed. @type {number[]} */
  #numbers = [];
  /** @type {Map<number, Costs["lines"][number]>} */
  #lineCosts = new Map();
  #longestBar = 0;
  #wantedFile = 0;
  #load = oneAtATime(() => this.#fetch());
  #of;
  #program;
  #costs;
  #list;

  /**
   * @param {DispatchQuery} of
   * @param {Program} program
   * @param {CurrentCosts} costs
   * @param {AbortSignal} signal
   */
  constructor(of, program, costs, signal) {
    this.#of = of;
    this.#program = program;
    this.#costs = costs;
    this.#list = new VirtualList("Source lines", (index) => this.#line(index), signal);
    this.node = this.#list.node;
    this.#list.onClick((index) => this.#choose(index));
    this.#list.onArrowKeys(
      () => this.#numbers.indexOf(this.#selectedNumber),
      (index) => this.#choose(index),
    );
    this.picker.addEventListener("change", () => this.#open(this.picker.selectedIndex));
    costs.watch(() => this.#showCosts());
    const follow = () => this.#open(program.code.files.indexOf(program.selectedLine?.file ?? ""));
    watch(["instruction", "line"], follow, signal);
  }

  /** The selected line if it is in this file, or else -1. */
  get #selectedNumber() {
    const { selectedLine, code } = this.#program;
    return selectedLine && selectedLine.file === code.files[this.#shown?.file ?? -1]
      ? selectedLine.line
      : -1;
  }

  /** @param {number} file Or -1 to stay. */
  #open(file) {
    if (file >= 0) this.#wantedFile = file;
    this.#load();
  }

  async #fetch() {
    const file = this.#wantedFile;
    const isNew = file !== this.#shown?.file;
    if (isNew) {
      const source = await recall("source", { ...this.#of, file });
      this.#shown = { file, source };
      Object.assign(fill(this.problem, el("code", "", source.file), el("br", ""), source.problem), {
        hidden: !source.problem,
      });
      this.#showCosts();
    }
    const [costliest] = [...this.#lineCosts.values()].sort(
      (one, other) => other.self_cycles - one.self_cycles,
    );
    const number = this.#selectedNumber < 0 && isNew ? costliest?.line : this.#selectedNumber;
    const index = this.#numbers.indexOf(number ?? -1);
    if (index >= 0) this.#list.reveal(index);
    this.#list.refresh();
  }

  #showCosts() {
    if (!this.#shown) return;
    const { file, source } = this.#shown;
    const { lines, file_shares } = this.#costs.value;
    const options = this.#program.code.files.map((path, index) =>
      el(
        "option",
        { title: path, selected: index === file },
        `${fileName(path)} · ${file_shares[index]}`,
      ),
    );
    fill(this.picker, options).title = source.found_at ?? source.file;
    this.#lineCosts = new Map(
      lines.filter((line) => line.file === file).map((line) => [line.line, line]),
    );
    this.#longestBar = greatest(lines.map((line) => line.inclusive_cycles));
    // A line that ran is listed even if the text lacks it.
    const numbers = new Set([
      ...this.#lineCosts.keys(),
      ...(source.lines ?? []).map((_, index) => index + 1),
    ]);
    this.#numbers = [...numbers].sort((one, other) => one - other);
    this.#list.setLength(this.#numbers.length);
  }

  /** @param {number} index */
  #choose(index) {
    const [file, line] = [this.#shown?.file, this.#numbers[index]];
    if (file === undefined || line === undefined) return;
    update({ line: this.#program.lineOf({ file, line }), instruction: null, at: null });
  }

  /** @param {number} index */
  #line(index) {
    const number = this.#numbers[index] ?? 0;
    const file = this.#shown?.file;
    const cost = this.#lineCosts.get(number);
    const { self_cycles: own = 0, inclusive_cycles: all = 0 } = cost ?? {};
    const stack = this.#program.stackOf(this.#program.selectedRow);
    const isCaller = stack.some((frame) => frame.file === file && frame.line === number);
    const node = el(
      "div",
      `source-line${isCaller ? " related" : ""}`,
      bar(
        { share: ratio(own, this.#longestBar), hue: "accent" },
        { share: ratio(all - own, this.#longestBar), hue: "accent", state: "waiting" },
      ),
      el("span", "number total", cost?.inclusive_share),
      el("span", "number self faint", cost?.self_share),
      el("span", "number line-number faint", number > 0 && number),
      el("span", "source-text", this.#textOf(number)),
    );
    return Object.assign(node, { ariaSelected: String(number === this.#selectedNumber) });
  }

  /** A line without text shows its costliest instruction instead. @param {number} number */
  #textOf(number) {
    const file = this.#program.code.files[this.#shown?.file ?? -1] ?? "";
    const text = this.#shown?.source.lines?.[number - 1];
    if (text !== undefined) return highlighted(text, file);
    const [row] = this.#costs.ranked(this.#program.rowsOf({ file, line: number }));
    if (!number) return el("span", "stand-in", "code that belongs to no one line");
    const instruction = el("code", "", this.#program.textOf(row ?? null));
    return el("span", "stand-in", "costliest instruction: ", instruction);
  }
}
