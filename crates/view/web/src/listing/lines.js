// Makes the elements of the listing's lines.

import { state } from "../app/state.js";
import { addressTest, readSearch } from "../trace/matching.js";
import { el } from "../ui/dom.js";
import { amount, count, hex } from "../ui/format.js";
import { bar, isWait, kindLook } from "../ui/kinds.js";
import { ratio } from "../ui/numbers.js";
import { isCold, scaled } from "./entries.js";
import { gutter } from "./gutter.js";
import { instructionText, marked } from "./instruction-text.js";

/** @import { CodeLoop, Costs, AwaitedLoad } from "../api.js" */
/** @import { Program } from "../trace/program.js" */
/** @import { Entry, Sheet } from "./entries.js" */

/**
 * The links from or to the selected instruction.
 * @param {Program} program
 * @param {Costs} costs
 */
export const selectedLinks = ({ selectedRow }, { links }) =>
  links.filter((link) => link.wait_row === selectedRow || link.load_row === selectedRow);

/** @param {Entry} entry @param {Sheet} sheet @param {AwaitedLoad[]} links */
export function listingLine(entry, sheet, links) {
  const { code } = sheet.program;
  const brackets = state.sort === "address" ? gutter(entry, code, links) : el("span", "gutter");
  if (entry.type === "instruction") return instructionLine(entry.row, sheet, brackets);
  const loop = entry.type === "loop" && code.loops[entry.loop];
  const absence = sheet.isLimited ? "outside the limits" : "not executed";
  return el(
    "div",
    `line ${entry.type}`,
    brackets,
    el(
      "span",
      "note clipped",
      entry.type === "function" && entry.name,
      entry.type === "fold" && `⋯ ${count(entry.length, "instruction")} ${absence}`,
      loop && loopNote(loop, sheet.isLimited),
    ),
  );
}

/**
 * @param {CodeLoop} loop
 * @param {boolean} isLimited Its figures are those of the whole dispatch.
 */
const loopNote = ({ report, summary }, isLimited) =>
  `loop ${hex(report.header)}${isLimited ? "" : `: ${summary}`}`;

/** @param {number} row @param {Sheet} sheet @param {HTMLElement} brackets */
function instructionLine(row, sheet, brackets) {
  const { program, costs, longestBar, linksByWait } = sheet;
  const { hits, cycles, stall_cycles, idle_cycles } = scaled(costs);
  const search = readSearch(state.search).wanted;
  const address = hex(program.placeOf(row).address);
  const text = program.textOf(row);
  /** @param {string} name @param {number[]} column */
  const figure = (name, column) =>
    el("span", `number ${name}`, !!column[row] && amount(column[row]));
  const stalled = ratio(stall_cycles[row] ?? 0, cycles[row] ?? 0);
  const [awaited] = linksByWait.get(row) ?? [];
  const target = program.code.target[row] ?? null;
  /** @param {string} arrow @param {number} to */
  const jump = (arrow, to) =>
    el("span", { class: "jump", "data-row": to }, `${arrow} ${hex(program.placeOf(to).address)}`);
  const node = el(
    "div",
    `line instruction${isCold(sheet, row) ? " cold" : ""}${program.rowsOf(state.line).has(row) ? " related" : ""}`,
    costBar(ratio(cycles[row] ?? 0, longestBar), stalled, program.code.kind[row]),
    el("span", "number share", costs.share[row]),
    figure("cost", cycles),
    figure("stall", stall_cycles),
    figure("idle", idle_cycles),
    figure("hits", hits),
    el(
      "span",
      "number address",
      marked(address, addressTest(program, search)(row) ? address : search),
    ),
    brackets,
    el(
      "span",
      "text",
      el("span", { class: "clipped", title: text }, instructionText(text, search)),
      awaited && jump("←", awaited.load_row),
      target !== null && jump("→", target),
    ),
    el("span", "where", el("bdi", "", marked(program.sourceOf(row), search))),
  );
  return Object.assign(node, { ariaSelected: String(row === program.selectedRow) });
}

/**
 * @param {number} share
 * @param {number} stalled The part of it before the issue.
 * @param {number | null | undefined} kind
 */
function costBar(share, stalled, kind) {
  const { hue } = kindLook(kind);
  if (isWait(kind)) return bar({ share, hue, state: "waiting" });
  return bar(
    { share: share * stalled, hue, state: "stalled" },
    { share: share * (1 - stalled), hue },
  );
}
