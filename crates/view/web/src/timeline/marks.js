// Paints what lies around a wave's steps: its extent, its loop iterations and its markers.

import { state } from "../app/state.js";

/** @import { Track } from "../api.js" */
/** @import { Band, Pen } from "../chart/pen.js" */

export const MARKER_HEIGHT = 14;
/** Iterations that are closer together get only a tick. */
const NUMBER_PIXELS = 40;

/**
 * The iteration that holds a cycle of a wave.
 * @param {Track} track
 * @param {number} wave
 * @param {number} cycle
 */
export const iterationAt = ({ iterations }, wave, cycle) =>
  iterations.findLast((one) => one.wave === wave && one.begin <= cycle);

/** @param {Pen} pen @param {Track} track @param {Band} row @param {Band} blocks */
export function paintWaves(pen, { waves }, row, blocks) {
  for (const { wave, begin, end } of waves) {
    if (wave === state.wave)
      pen.block(pen.palette.related, begin, end, { top: row.top + 1, height: row.height - 1 });
    pen.block(pen.palette.idle.solid, begin, end, {
      top: blocks.top + Math.floor(blocks.height / 2),
      height: 1,
    });
  }
}

/** The waves without instructions, as plain bars. @param {Pen} pen @param {Track} track @param {Band} band */
export function paintUntraced(pen, { untraced }, band) {
  for (const { begin, end } of untraced) {
    if (!pen.shows(begin, end)) continue;
    pen.block(pen.palette.other.pale, begin, end, band);
    pen.block(pen.palette.other.solid, begin, begin, band);
  }
}

/**
 * The numbers of the iterations, and of the waves if `hasNames`. An iteration gives way to a wave.
 * @param {Pen} pen
 * @param {Track} track
 * @param {Band} band The room above the steps.
 * @param {boolean} hasNames
 */
export function paintNumbers(pen, { iterations, waves }, band, hasNames) {
  const names = (hasNames ? waves : []).flatMap(({ wave, begin, end }) => {
    const [left, text] = [Math.max(pen.x(begin), -1), `wave ${wave}`];
    const right = left + text.length * pen.characterWidth;
    return pen.x(end) > right ? { text, left, right } : [];
  });
  const ticks = { top: band.top + band.height - 3, height: 3 };
  const [first, last] = [iterations[0]?.begin ?? 0, iterations.at(-1)?.begin ?? 0];
  const haveRoom = (last - first) * pen.pixelsPerCycle >= NUMBER_PIXELS * (iterations.length - 1);
  for (const { begin, number } of iterations) {
    if (!pen.shows(begin, begin)) continue;
    const x = pen.x(begin);
    const isFree =
      haveRoom && names.every(({ left, right }) => x + NUMBER_PIXELS < left || right < x);
    if (isFree) paintFlag(pen, String(number), x, band);
    else pen.block(pen.palette.other.solid, begin, begin, ticks);
  }
  for (const { text, left } of names) paintFlag(pen, text, left, band);
}

/** @param {Pen} pen @param {string} text @param {number} left @param {Band} band */
function paintFlag(pen, text, left, band) {
  const { context, palette } = pen;
  context.save();
  context.font = `9px ${palette.mono}`;
  pen.rectangle(palette.surface, left, context.measureText(text).width + 6, band);
  pen.rectangle(palette.faint, left, 1, band);
  pen.text(palette.faint, text, left + 3, band.top + band.height / 2);
  context.restore();
}

/** @param {Pen} pen @param {Track} track @param {number} top @param {number} lanes */
export function paintMarkers(pen, { markers }, top, lanes) {
  const { palette } = pen;
  for (const { name, depth, begin, end } of markers) {
    if (depth >= lanes || !pen.shows(begin, end)) continue;
    const band = { top: top + depth * MARKER_HEIGHT, height: MARKER_HEIGHT - 1 };
    if (begin === end) {
      pen.context.fillStyle = palette.text;
      pen.context.fill(new Path2D(`M${pen.x(begin)} ${band.top + 2} l4 4.5 l-4 4.5 l-4 -4.5 z`));
    } else {
      pen.block(palette.idle.solid, begin, end, band);
      pen.block(palette.faint, begin, begin, band);
      pen.label(palette.text, [name], begin, end, band);
    }
  }
}
