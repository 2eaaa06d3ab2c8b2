// Every dispatch of a capture in one table, from which any two can be compared.

import { dispatchNames, SIDES, toDispatch } from "../app/dispatches.js";
import { hasTwoCaptures } from "../app/opened.js";
import { pickedDispatches, sideName } from "../app/sides.js";
import { link, state, update, watch } from "../app/state.js";
import { healthBox } from "../overview/health.js";
import { recall } from "../server/ask.js";
import { button, buttonGroup, searchField } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { whole } from "../ui/format.js";
import { columnsOf, compareCells } from "./columns.js";

/** @import { Capture } from "../api.js" */
/** @import { Subject } from "../app/dispatches.js" */
/** @import { Column } from "./columns.js" */

/** @typedef {{ name: string, columns: Column[] }} Row */

/** A longer table would make typing slow. */
const MOST_ROWS = 500;

/** @param {Subject} subject @param {AbortSignal} signal */
export async function sweepView({ of }, signal) {
  const capture = await recall("capture", { side: of.side });
  signal.throwIfAborted();
  const names = dispatchNames(capture);
  const rows = capture.dispatches.map((entry, index) => {
    const name = names[index] ?? "";
    return { name, columns: columnsOf(capture, entry, name) };
  });
  const body = el("tbody", "");
  const tally = el("output", { class: "faint", "aria-label": "Matches" });
  const choice = el("span", "clipped");
  const showChoice = () => {
    for (const node of body.querySelectorAll("button"))
      node.ariaPressed = String(node.value === (node.name === "a" ? state.pair_a : state.pair_b));
    fill(choice, !hasTwoCaptures && compareLink(capture));
  };
  const showRows = () => {
    const found = sorted(rows.filter(matches));
    fill(body, found.slice(0, MOST_ROWS).map(rowNode));
    const cut = found.length > MOST_ROWS && `; the first ${MOST_ROWS} are shown`;
    fill(tally, `${whole(found.length)} of ${whole(rows.length)}`, cut);
    showChoice();
  };
  watch(["sweep_search", "sweep_sort", "sweep_order"], showRows, signal);
  watch(["pair_a", "pair_b"], showChoice, signal);

  const titles = rows[0]?.columns.map((column) => titleNode(column, signal));
  const head = el("tr", "", !hasTwoCaptures && el("th", { scope: "col" }, "compare"), titles);
  const search = searchField("sweep_search", "Search the dispatches", signal);
  return el(
    "div",
    "sheet",
    healthBox(capture.health, capture.verdict),
    el(
      "section",
      { class: "card sweep", "aria-label": "Dispatches" },
      el("header", "", el("h2", "", "Dispatches"), search, tally, el("span", "spacer"), choice),
      el("table", "", el("thead", "", head), body),
    ),
  );
}

/** Whether each word of the search is in one of its cells. @param {Row} row */
function matches({ columns }) {
  const text = columns.map(({ cell }) => cell.text.toLowerCase()).join("\n");
  return state.sweep_search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}

/** @param {Row[]} rows */
function sorted(rows) {
  const direction = state.sweep_order === "rising" ? 1 : -1;
  /** @param {Row} row */
  const cellOf = ({ columns }) =>
    columns.find(({ sort }) => sort === state.sweep_sort)?.cell ?? { text: "" };
  return rows.toSorted((one, other) => compareCells(cellOf(one), cellOf(other), direction));
}

/** Figures fall at first, and words rise. @param {Column} column @param {AbortSignal} signal */
function titleNode({ title, look, sort, cell }, signal) {
  const node = el("th", { class: look === "number" && look, scope: "col" }, title);
  if (!sort) return node;
  const choose = () => {
    const rises =
      state.sweep_sort === sort ? state.sweep_order === "falling" : cell.order === undefined;
    update({ sweep_sort: sort, sweep_order: rises ? "rising" : "falling" });
  };
  const mark = () => {
    const order = state.sweep_order === "rising" ? "ascending" : "descending";
    node.ariaSort = state.sweep_sort === sort ? order : null;
  };
  watch(["sweep_sort", "sweep_order"], mark, signal);
  return fill(node, button(title, `Sort by ${title}`, choose));
}

/** @param {Row} row */
function rowNode({ name, columns }) {
  const picks = SIDES.map((side) => {
    const [key, letter] = [/** @type {const} */ (`pair_${side}`), side.toUpperCase()];
    const pick = () => update({ [key]: state[key] === name ? "" : name, in_a: null, in_b: null });
    return Object.assign(button(letter, `Compare it as ${letter}`, pick), {
      name: side,
      value: name,
    });
  });
  const cells = columns.map(({ look, sort, cell: { text, tone = "" } }) => {
    const content =
      sort === "kernel" ? link({ ...toDispatch(name), view: "overview" }, text) : text;
    return el("td", `${look} ${tone}`, content);
  });
  return el("tr", "", !hasTwoCaptures && el("td", "", buttonGroup("Compare", picks)), cells);
}

/** @param {Capture} capture */
function compareLink(capture) {
  if (!pickedDispatches(capture)) return "Choose an A and a B to compare them";
  const [a, b] = SIDES.map((side) => sideName(side, capture).title);
  return link({ ...toDispatch(state.pair_a), view: "diff" }, `Compare ${a} with ${b}`);
}
