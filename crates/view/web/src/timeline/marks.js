// Paints what lies around a wave's steps: its extent, its loop iterations and its markers.

import { state } from "../app/state.js";

/** @import { Track } from "../api.js" */
/** @import { Band, Pen } from "../chart/pen.js" */

export const MARKER_HEIGHT = 14;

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

/** @param {Pen} pen @param {Track} track @param {Band} band The room above the steps. */
export function paintIterations(pen, { iterations }, band) {
  const { faint } = pen.palette;
  pen.context.save();
  pen.context.font = `9px ${pen.palette.mono}`;
  let free = -Infinity;
  for (const { begin, number } of iterations) {
    const x = pen.x(begin);
    if (x < -20 || x > pen.width) continue;
    const hasRoom = x >= free;
    pen.rectangle(faint, x, 1, hasRoom ? band : { top: band.top + band.height - 3, height: 3 });
    if (!hasRoom) continue;
    pen.text(faint, String(number), x + 3, band.top + band.height / 2);
    free = x + 6 * String(number).length + 22;
  }
  pen.context.restore();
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
      pen.label(palette.text, name, begin, end, band);
    }
  }
}
