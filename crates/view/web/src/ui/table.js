import { el } from "./dom.js";

/** @import { Child } from "./dom.js" */

/**
 * A title, the classes of its cells (`number`, `code`, `elastic`, `bars`) and what is in a cell.
 * @template Row
 * @typedef {[title: string, classes: string, cell: (row: Row) => Child]} Column
 */

/**
 * @template Row
 * @param {readonly Row[]} rows
 * @param {Column<Row>[]} columns
 */
export function table(rows, columns) {
  const head = columns.map(([title, classes]) => el("th", { class: classes, scope: "col" }, title));
  /** @param {Row} row */
  const cells = (row) => columns.map(([, classes, cell]) => el("td", classes, cell(row)));
  const body = rows.map((row) => el("tr", "", cells(row)));
  return el("table", "", el("thead", "", el("tr", "", head)), el("tbody", "", body));
}

/**
 * @param {string} title
 * @param {Child} subtitle
 * @param {...Child} content
 */
export function card(title, subtitle, ...content) {
  const header = el("header", "", el("h2", "", title), el("p", "", subtitle));
  return el("section", { class: "card", "aria-label": title }, header, ...content);
}

/**
 * A headline figure.
 * @param {string} title
 * @param {Child} value
 * @param {Child} note
 */
export function tile(title, value, note) {
  const parts = [el("h2", "", title), el("p", "tile-value", value), el("p", "faint", note)];
  return el("section", { class: "tile", "aria-label": title }, parts);
}
