import { showHint } from "../app/banner.js";
import { onKeys } from "../app/keys.js";
import { state, watch } from "../app/state.js";
import { el } from "../ui/dom.js";
import { amount, hex } from "../ui/format.js";
import { greatest } from "../ui/numbers.js";
import { pane } from "../ui/split.js";
import { VirtualList } from "../ui/virtual-list.js";
import { columnTitles, costControls, listingFooter } from "./controls.js";
import { holds, listEntries, orderedRows, scaled } from "./entries.js";
import { loopLanes } from "./gutter.js";
import { listingLine, selectedLinks } from "./lines.js";
import { Search } from "./search.js";

/** @import { AwaitedLoad } from "../api.js" */
/** @import { CurrentCosts } from "../trace/costs.js" */
/** @import { Executions } from "../trace/executions.js" */
/** @import { Program } from "../trace/program.js" */
/** @import { Entry, Sheet } from "./entries.js" */

/** @param {ConstructorParameters<typeof Listing>} parts */
export const listingPane = (...parts) => new Listing(...parts).node;

class Listing {
  /** @type {Entry[]} */
  #entries = [];
  /** @type {Set<number>} */
  #unfolded = new Set();
  /** @type {AwaitedLoad[]} */
  #links = [];
  /** @type {Sheet | undefined} */
  #sheet;
  #rank = 0;
  #program;
  #costs;
  #executions;
  #list;
  #search;

  /**
   * @param {Program} program
   * @param {CurrentCosts} costs
   * @param {Executions} executions
   * @param {AbortSignal} signal
   */
  constructor(program, costs, executions, signal) {
    this.#program = program;
    this.#costs = costs;
    this.#executions = executions;
    this.#list = new VirtualList("Instructions", (index) => this.#line(index), signal);
    this.#search = new Search(program, this, signal);
    const toolbar = el(
      "div",
      "toolbar",
      el("h2", "", "Listing"),
      costControls(signal),
      el("span", "spacer"),
      this.#search.node,
    );
    this.node = pane(
      "Listing",
      toolbar,
      columnTitles(costs, signal),
      this.#list.node,
      listingFooter(program, costs, executions, signal),
    );
    this.node.classList.add("listing");
    this.#list.onClick((index, target) => this.#click(index, target));
    this.#list.onArrowKeys(
      () => this.#indexOf(program.selectedRow),
      (index, direction) => this.#selectNear(index, direction),
    );
    costs.watch(() => this.#rebuild());
    watch(["cost", "cold"], () => this.#rebuild(), signal);
    watch(["sort"], () => this.#resort(), signal);
    watch(["instruction", "line"], () => this.#showSelection(), signal);
    watch(["search"], () => this.#list.refresh(), signal);
    onKeys(
      { hottest: () => this.#selectNextCostliest(), awaited: () => this.#selectAwaited() },
      signal,
    );
    // Most kernels start with a long prologue, and the user came for what is costly.
    if (!state.instruction && state.sort === "address")
      this.reveal(costs.ranked(program.rows)[0] ?? 0);
  }

  focus() {
    this.#list.node.focus();
  }

  /** Scrolls to a row, and unfolds it if need be. @param {number} row */
  reveal(row) {
    if (row < 0) return;
    const entry = this.#entries[this.#indexOf(row)];
    if (entry?.type !== "instruction") this.#unfold(entry?.row ?? row);
    this.#list.reveal(this.#indexOf(row));
  }

  /** @param {number} row */
  #indexOf(row) {
    return this.#entries.findIndex((entry) => holds(entry, row));
  }

  /** @param {number} index */
  #line(index) {
    const entry = this.#entries[index];
    return entry && this.#sheet ? listingLine(entry, this.#sheet, this.#links) : el("div", "");
  }

  #rebuild() {
    const [program, { value: costs, isLimited }] = [this.#program, this.#costs];
    const { cycles, stall_cycles, idle_cycles, hits } = scaled(costs);
    const linksByWait = Map.groupBy(costs.links, (link) => link.wait_row);
    this.#sheet = { program, costs, isLimited, longestBar: greatest(cycles), linksByWait };
    /** @param {number[]} column */
    const width = (column) => amount(Math.round(greatest(column))).length;
    const widths = {
      cost: width(cycles),
      stall: width(stall_cycles),
      idle: width(idle_cycles),
      hits: width(hits),
      address: hex(greatest(program.code.address)).length,
      lanes: loopLanes(program.code) + 1,
    };
    for (const [name, characters] of Object.entries(widths))
      this.node.style.setProperty(`--${name}`, String(characters));
    this.#entries = listEntries(this.#sheet, this.#unfolded);
    this.#links = selectedLinks(program, costs);
    this.#list.setLength(this.#entries.length);
    this.#search.setOrder(orderedRows(this.#sheet));
    const selected = this.#indexOf(program.selectedRow);
    if (selected >= 0) this.#list.reveal(selected);
  }

  /** The list starts at its top, unless it has a selection to stay with. */
  #resort() {
    this.#unfolded.clear();
    this.#list.reveal(0);
    this.#rebuild();
    this.reveal(this.#program.selectedRow);
  }

  #showSelection() {
    this.#links = selectedLinks(this.#program, this.#costs.value);
    this.#list.refresh();
    this.reveal(this.#program.selectedRow);
  }

  /** @param {number} row */
  #unfold(row) {
    if (this.#sheet) this.#entries = listEntries(this.#sheet, this.#unfolded.add(row));
    this.#list.setLength(this.#entries.length);
  }

  /** @param {number} index @param {HTMLElement} target */
  #click(index, target) {
    const entry = this.#entries[index];
    if (!entry) return;
    const row = Number(target.dataset.row ?? entry.row);
    const isToLoad = this.#links.some(
      (link) => link.wait_row === entry.row && link.load_row === row,
    );
    if (entry.type === "fold") this.#unfold(entry.row);
    else if (isToLoad && entry.row === this.#program.selectedRow) this.#executions.goToLinked(row);
    // A second click keeps the execution.
    else if (row !== this.#program.selectedRow || state.line) this.#program.select(row);
  }

  /**
   * Selects the first instruction from an entry on, or else the nearest before it.
   * @param {number} index
   * @param {number} direction
   */
  #selectNear(index, direction) {
    for (const step of [direction, -direction]) {
      for (let at = index; this.#entries[at]; at += step) {
        const entry = this.#entries[at];
        if (entry?.type === "instruction") return this.#program.select(entry.row);
      }
    }
  }

  /** Starts from the top, unless the selection is where this left it. */
  #selectNextCostliest() {
    const program = this.#program;
    const { cycles } = this.#costs.value;
    const ranked = this.#costs.ranked(program.rows.filter((row) => cycles[row]));
    if (!ranked.length) return showHint("No instruction has cycles here.");

    this.#rank = ranked[this.#rank] === program.selectedRow ? (this.#rank + 1) % ranked.length : 0;
    this.#executions.selectCostly(ranked[this.#rank] ?? 0);
  }

  #selectAwaited() {
    const [link] = this.#sheet?.linksByWait.get(this.#program.selectedRow) ?? [];
    this.#executions.goToAwaited(link?.load_row);
  }
}
