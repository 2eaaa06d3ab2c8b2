// Paints the steps of a track, and the arrows from loads to the waits for them.

import { state } from "../app/state.js";
import { mnemonic } from "../ui/format.js";
import { isWait, kindLook } from "../ui/kinds.js";

/** @import { Band, Pen } from "../chart/pen.js" */
/** @import { Program } from "../trace/program.js" */
/** @import { Step } from "./steps.js" */

/** Narrower blocks have no gap between them. */
const GAP_PIXELS = 4;
/** The arrows to narrower waits would only be clutter. */
const ARROW_PIXELS = 10;
const LABEL_PIXELS = 28;
/** An arrow ends this far into its wait, past the number of an iteration that the wait begins. */
const ARROW_INSET = 32;

/**
 * A unit's step begins at its issue, and a wave's at its attempt.
 * @param {Step} step
 * @param {boolean} isUnit
 */
export const attemptOf = ({ begin, stall }, isUnit) => (isUnit ? begin - stall : begin);

/** @param {Step} step @param {boolean} isUnit @param {Program} program */
export const isSelected = (step, isUnit, program) =>
  step.wave === state.wave &&
  attemptOf(step, isUnit) === state.at &&
  (step.row ?? -1) === program.selectedRow;

/**
 * @param {Pen} pen
 * @param {Step[]} steps
 * @param {Band} band
 * @param {boolean} isUnit
 * @param {Program} program
 */
export function paintSteps(pen, steps, band, isUnit, program) {
  const shown = steps.filter((step) =>
    pen.shows(attemptOf(step, isUnit), step.begin + step.cycles),
  );
  const { top, height } = band;
  const related = program.rowsOf(state.line);
  const { palette, pixelsPerCycle } = pen;
  const { selectedRow } = program;
  const blocks = isUnit ? shown.map((step) => ({ ...step, stall: 0 })) : shown;
  const queue = { top: top + height - 6, height: 6 };
  const underline = { top: top + height + 1, height: 2 };
  pen.batched(() => {
    for (const { begin, stall, kind } of isUnit ? shown : []) {
      if (stall) pen.block(palette[kindLook(kind).hue].hatch, begin - stall, begin, queue);
    }
    for (const step of blocks) {
      paintBlock(pen, step, band);
      if (step.row === selectedRow || related.has(step.row ?? -1)) {
        pen.block(palette.accent, step.begin, step.begin + step.cycles, underline);
      }
    }
  });
  for (const [index, step] of blocks.entries()) {
    // A unit can take its next instruction before it is done, and that block covers this one.
    const cycles = Math.min(step.cycles, (blocks[index + 1]?.begin ?? Infinity) - step.begin);
    if (cycles * pixelsPerCycle >= LABEL_PIXELS)
      paintLabel(pen, { ...step, cycles }, band, program.textOf(step.row));
  }
  const selected = shown.find((step) => isSelected(step, isUnit, program));
  if (selected)
    pen.outline(palette.text, selected.begin, selected.begin + selected.cycles, band, 2);
}

/** @param {Pen} pen @param {Step} step @param {Band} band */
function paintBlock(pen, { begin, cycles, stall, kind }, band) {
  const { palette, pixelsPerCycle } = pen;
  const paints = palette[kindLook(kind).hue];
  const end = begin + cycles - (cycles * pixelsPerCycle >= GAP_PIXELS ? 1 / pixelsPerCycle : 0);
  if (isWait(kind)) {
    pen.block(paints.pale, begin, end, { top: band.top, height: band.height - 2 });
    pen.block(paints.solid, begin, end, { top: band.top + band.height - 2, height: 2 });
    return;
  }
  const issue = Math.min(begin + stall, end);
  if (stall) pen.block(paints.hatch, begin, issue, band);
  if (stall < cycles || !stall) pen.block(paints.solid, issue, end, band);
}

/**
 * On the stall or the issue, whichever is longer.
 * @param {Pen} pen
 * @param {Step} step
 * @param {Band} band
 * @param {string} text
 */
function paintLabel(pen, { begin, cycles, stall, kind }, band, text) {
  const paints = pen.palette[kindLook(kind).hue];
  const isOnIssue = !isWait(kind) && 2 * stall <= cycles;
  const from = isOnIssue ? begin + stall : begin;
  const to = begin + (isOnIssue || isWait(kind) ? cycles : stall);
  // The colour already says what a prefix such as `global_` would.
  const texts = [text, mnemonic(text), mnemonic(text).replace(/^[a-z]+_/, "")];
  if (isOnIssue) pen.label(paints.ink, texts, from, to, band);
  else pen.label(pen.palette.text, texts, from, to, band, isWait(kind) ? undefined : paints.pale);
}

/**
 * @param {Pen} pen
 * @param {Step[]} steps
 * @param {Band} band The room above the steps.
 * @param {Program} program
 */
export function paintArrows(pen, steps, { top, height }, program) {
  const { context, palette } = pen;
  for (const wait of steps) {
    if (!wait.awaited) continue;
    const { load_row, load_issue } = wait.awaited;
    if (!pen.shows(load_issue, wait.begin + wait.cycles)) continue;
    const isChosen = [wait.row, load_row].includes(program.selectedRow);
    const pixels = wait.cycles * pen.pixelsPerCycle;
    if (pixels < (isChosen ? 2 : ARROW_PIXELS)) continue;
    const [start, length] = pen.extent(
      load_issue,
      wait.begin + Math.min(pixels / 2, ARROW_INSET) / pen.pixelsPerCycle,
    );
    const [left, right, bottom] = [start + 0.5, start + length + 0.5, top + height];
    const level = top + (isChosen ? 2.5 : 4.5);
    const radius = Math.min(4, length / 2);
    const style = isChosen ? palette.text : palette.faint;
    Object.assign(context, { strokeStyle: style, fillStyle: style, lineWidth: 1 });
    context.beginPath();
    context.moveTo(left, bottom);
    context.arcTo(left, level, right, level, radius);
    context.arcTo(right, level, right, bottom, radius);
    context.lineTo(right, bottom - 2);
    context.stroke();
    context.fill(new Path2D(`M${right} ${bottom} l-3 -4.5 h6 z`));
  }
}
