// Draws the sections that the server has worded. The terminal draws the same ones.

import { link, NO_SELECTION } from "../app/state.js";
import { lacksWave } from "../server/exported.js";
import { el } from "./dom.js";
import { bar, swatch } from "./kinds.js";

/** @import { Cell, Chart, Link, Section, Table } from "../api.js" */
/** @import { State } from "../app/url.js" */
/** @import { Child } from "./dom.js" */

/** @typedef {(index: number) => Partial<State> | null} ToDispatch */

/**
 * A link to the three panes with nothing selected but `selection`. It is disabled if it names a
 * wave that an exported file lacks.
 * @param {Partial<State>} selection
 * @param {...Child} children
 */
export const traceLink = (selection, ...children) =>
  selection.wave && lacksWave(selection.wave)
    ? el("a", { "aria-disabled": "true", title: "This file leaves out that wave" }, ...children)
    : link({ ...NO_SELECTION, view: "trace", ...selection }, ...children);

/** @param {Link} target @param {Child} text @param {ToDispatch} [toDispatch] */
export function linkTo(target, text, toDispatch = () => null) {
  if ("compared" in target) return link(target.compared, text);
  if ("diff_search" in target) return link({ ...target, in_a: null, in_b: null }, text);
  if ("loop" in target) {
    const { file, line, ...instruction } = target.loop;
    return traceLink({ instruction, line: { file, line } }, text);
  }
  if ("wait" in target) {
    const { load, ...instruction } = target.wait;
    return traceLink({ instruction, load: { ...instruction, address: load } }, text);
  }
  if (!("dispatch" in target)) return traceLink(target, text);
  const patch = toDispatch(target.dispatch);
  return patch ? link(patch, text) : el("span", "", text);
}

/**
 * @param {string} title
 * @param {Child} caption
 * @param {...Child} content
 */
export function card(title, caption, ...content) {
  const header = el("header", "", el("h2", "", title), el("p", "", caption));
  return el("section", { class: "card", "aria-label": title }, header, ...content);
}

/** @param {Section} section @param {ToDispatch} [toDispatch] */
export const sectionCard = ({ title, caption, blocks }, toDispatch) =>
  card(
    title,
    caption,
    blocks.map((block) => {
      if ("table" in block) return table(block.table, toDispatch);
      if ("fact" in block) return el("p", "", el("b", "", block.fact[0].text), ": ", block.fact[1]);
      return el("p", "", content(block.paragraph));
    }),
  );

/** @param {Table} table @param {ToDispatch} [toDispatch] */
function table({ columns, rows }, toDispatch) {
  const all = rows.flatMap((row) => ("cells" in row ? [row.cells] : []));
  const used = columns.flatMap(([title, align], index) => {
    if (!all.some((cells) => cells[index]?.text || cells[index]?.chart)) return [];
    const hasBars = all.some((cells) => "bar" in (cells[index]?.chart ?? {}));
    return { title, index, classes: hasBars ? "bars" : align === "right" ? "number" : align };
  });
  const head = used.map(({ title, classes }) => el("th", { class: classes, scope: "col" }, title));
  const body = rows.map((row) => {
    if ("note" in row)
      return el("tr", "", el("td", { class: "note", colspan: used.length }, content(row.note)));
    const cells = used.map(({ index, classes }) =>
      el("td", classes, content(row.cells[index], toDispatch)),
    );
    return el("tr", "", cells);
  });
  const hasTitles = used.some(({ title }) => title);
  return el("table", "", hasTitles && el("thead", "", el("tr", "", head)), el("tbody", "", body));
}

/** @param {Cell | undefined} cell @param {ToDispatch} [toDispatch] */
function content(cell, toDispatch) {
  if (!cell) return null;
  const { text, tone, link: target, chart } = cell;
  if (chart) return draw(chart);
  const node = tone === "code" ? el("code", { title: text }, text) : el("span", tone, text);
  return target ? linkTo(target, node, toDispatch) : node;
}

/** @param {Chart} chart */
function draw(chart) {
  if ("growth" in chart) {
    const share = chart.growth;
    return el("span", "growth", bar({ share: -share, hue: "good" }), bar({ share, hue: "bad" }));
  }
  if ("legend" in chart) {
    const keys = chart.legend.map(({ hue, state, title }) =>
      el("span", "", swatch(hue, state), title),
    );
    return el("div", "legend", keys);
  }
  const { segments, outline } = chart.bar;
  return el("div", { class: outline ? "bound" : "", "--outline": outline }, bar(...segments));
}
