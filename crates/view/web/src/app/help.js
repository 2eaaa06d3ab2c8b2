import { isExported } from "../server/ask.js";
import { el } from "../ui/dom.js";
import { legend } from "../ui/kinds.js";
import { KEYS } from "./keys.js";

/** @import { Action } from "./keys.js" */

/** @param {...Action} actions */
const keys = (...actions) => actions.map((action) => KEYS[action]);

/** @type {Record<string, (readonly [string, string])[]>} */
const SECTIONS = {
  "Move in time": [
    ...keys("zoomIn", "zoomOut", "panLeft", "panRight", "fit", "focus"),
    ["Ctrl+Wheel", "Zoom at the pointer"],
    ["Shift+Wheel", "Pan; so does Shift+Drag"],
    ["Wheel", "Scroll the rows; zoom if they all fit"],
    ["Drag", isExported ? "Measure a span" : "Measure a span and limit the costs to it"],
    ...keys("measure", "clear"),
  ],
  "Follow a wave": keys(
    "typicalIteration",
    "nextIteration",
    "previousIteration",
    "nextStep",
    "previousStep",
    "nextExecution",
    "previousExecution",
    "waveBelow",
    "waveAbove",
    "rows",
  ),
  "Listing and source": [
    ...keys("search", "hottest", "awaited"),
    ["↑ ↓", "Move the selection"],
    ["Tab", "Go to the next control or pane"],
  ],
  "GPU view": [
    ["↑ ↓", "Move the cursor to another row"],
    ["← →", "Move it in time, or from wave to wave"],
    ["J K", "Move it to a traced unit"],
    ...keys("open"),
  ],
};

/** @param {Action[]} views Those that the page has. */
export function helpSheet(views) {
  const all = { ...SECTIONS, Views: keys(...views, "theme", "help") };
  const sections = Object.entries(all).map(([title, entries]) => {
    const rows = entries.flatMap(([key, text]) => [
      el("dt", "", el("kbd", "", key)),
      el("dd", "", text),
    ]);
    return el("section", "", el("h3", "", title), el("dl", "", rows));
  });
  const close = el("form", { method: "dialog" }, el("button", {}, "Close"));
  return el(
    "dialog",
    { class: "help", "aria-label": "Help", closedby: "any" },
    el("header", "", el("h2", "", "Keys and colours"), close),
    el("div", "help-sections", sections),
    legend(),
    el("p", "faint", "The URL holds the view: copy it to come back to the same place."),
  );
}
