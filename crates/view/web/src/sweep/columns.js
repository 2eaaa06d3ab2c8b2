// What the table of all dispatches says of each, and how it is sorted by that.

import { folderOf } from "../app/dispatches.js";
import { count, whole } from "../ui/format.js";

/** @import { Capture, DispatchEntry } from "../api.js" */
/** @import { State } from "../app/url.js" */

/**
 * @typedef {{ text: string, order?: number | null, tone?: string }} SweepCell
 * A cell is sorted by its text unless it has an order, which is null if it is unknown.
 * @typedef {{ title: string, look: string, sort?: State["sweep_sort"], cell: SweepCell }} Column
 */

/**
 * @param {Capture} capture
 * @param {DispatchEntry} entry
 * @param {string} name
 * @returns {Column[]}
 */
export function columnsOf(capture, entry, name) {
  const folder = folderOf(capture, entry);
  const { findings } = (folder ?? capture).health;
  const problems = findings.filter(({ severity }) => severity === "problem").length;
  const [cycles, microseconds] = entry.time_texts;
  const health = problems ? { text: count(problems, "problem"), tone: "bad" } : { text: "sound" };
  /** @type {Column[]} */
  const columns = [
    { title: "folder", look: "", sort: "folder", cell: { text: folder?.name ?? "" } },
    { title: "dispatch", look: "number", sort: "dispatch", cell: { text: name } },
    { title: "kernel", look: "elastic code", sort: "kernel", cell: { text: entry.label } },
    { title: "GPU", look: "", sort: "gpu", cell: { text: entry.target } },
    {
      title: "cycles",
      look: "number",
      sort: "time",
      cell: { text: cycles, order: entry.time.cycles },
    },
    {
      title: "µs",
      look: "number",
      sort: "microseconds",
      cell: { text: microseconds, order: entry.time.microseconds },
    },
    {
      title: "traced waves",
      look: "number",
      sort: "waves",
      cell: { text: whole(entry.waves), order: entry.waves },
    },
    { title: "bound", look: "", sort: "bound", cell: { text: entry.bound } },
    { title: "health", look: "", sort: "health", cell: { ...health, order: problems } },
  ];
  return columns.filter(({ sort }) => folder || sort !== "folder");
}

const byText = new Intl.Collator("en", { numeric: true }).compare;

/**
 * What is unknown comes last in either direction.
 * @param {SweepCell} one
 * @param {SweepCell} other
 * @param {number} direction 1 to rise, or -1 to fall.
 */
export function compareCells(one, other, direction) {
  if (one.order === undefined || other.order === undefined)
    return direction * byText(one.text, other.text);
  if (one.order === null || other.order === null)
    return Number(one.order === null) - Number(other.order === null);
  return direction * (one.order - other.order);
}
