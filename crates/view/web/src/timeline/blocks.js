// Paints the steps of a track, and the arrows from loads to the waits for them.

import { state } from "../app/state.js";
import { mnemonic } from "../ui/format.js";
import { isWait, kindLook } from "../ui/kinds.js";

/** @import { Track } from "../api.js" */
/** @import { Band, Pen } from "../chart/pen.js" */
/** @import { Program } from "../trace/program.js" */
/** @import { Step } from "./steps.js" */

/** Narrower blocks have no gap between them. */
const GAP_PIXELS = 4;
/** The arrows to narrower waits would only be clutter. */
const ARROW_PIXELS = 10;
const LABEL_PIXELS = 28;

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
  if (isUnit) {
    const queue = { top: top + height - 6, height: 6 };
    for (const { begin, stall, kind } of shown) {
      if (stall) pen.block(pen.palette[kindLook(kind).hue].hatch, begin - stall, begin, queue);
    }
  }
  for (const step of shown) paintStep(pen, isUnit ? { ...step, stall: 0 } : step, band, program);
  for (const step of shown) {
    const end = step.begin + step.cycles;
    if (isSelected(step, isUnit, program)) {
      pen.outline(pen.palette.text, step.begin, end, band, 2);
    } else if (step.row === program.selectedRow || related.has(step.row ?? -1)) {
      pen.block(pen.palette.accent, step.begin, end, { top: top + height + 1, height: 2 });
    }
  }
}

/** @param {Pen} pen @param {Step} step @param {Band} band @param {Program} program */
function paintStep(pen, { begin, cycles, stall, kind, row }, band, program) {
  const { palette, pixelsPerCycle } = pen;
  const paints = palette[kindLook(kind).hue];
  const pixels = cycles * pixelsPerCycle;
  const end = begin + cycles - (pixels >= GAP_PIXELS ? 1 / pixelsPerCycle : 0);
  const issue = Math.min(begin + stall, end);
  if (isWait(kind)) {
    pen.block(paints.pale, begin, end, band);
    pen.block(paints.solid, begin, end, { top: band.top + band.height - 2, height: 2 });
  } else {
    if (stall) pen.block(paints.hatch, begin, issue, band);
    if (stall < cycles || !stall) pen.block(paints.solid, issue, end, band);
  }
  if (pixels < LABEL_PIXELS) return;
  const text = program.textOf(row);
  const isOnIssue = !isWait(kind) && 2 * stall <= cycles;
  const [from, to] = isOnIssue ? [issue, end] : [begin, isWait(kind) ? end : issue];
  const room = ((to - from) * pixelsPerCycle - 8) / pen.characterWidth;
  // The colour already says what a prefix such as `global_` would.
  const label =
    [text, mnemonic(text)].find(({ length }) => length <= room) ??
    mnemonic(text).replace(/^[a-z]+_/, "");
  if (isOnIssue) pen.label(paints.ink, label, from, to, band);
  else pen.label(palette.text, label, from, to, band, isWait(kind) ? undefined : paints.pale);
}

/**
 * @param {Pen} pen
 * @param {Track["arrows"]} arrows
 * @param {Step[]} steps
 * @param {Band} band The room above the steps.
 * @param {Program} program
 */
export function paintArrows(pen, arrows, steps, { top, height }, program) {
  const { context, palette } = pen;
  for (const { step, load_row, load_issue } of arrows) {
    const wait = steps[step];
    if (!wait || !pen.shows(load_issue, wait.begin + wait.cycles)) continue;
    const isChosen = [wait.row, load_row].includes(program.selectedRow);
    const pixels = wait.cycles * pen.pixelsPerCycle;
    if (pixels < (isChosen ? 2 : ARROW_PIXELS)) continue;
    const [start, length] = pen.extent(
      load_issue,
      wait.begin + Math.min(pixels / 2, 8) / pen.pixelsPerCycle,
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
