// Paints a track that is too dense for its steps: a stack of wave states in each column.

import { paintPicture } from "../chart/picture.js";
import { KINDS } from "../names.js";
import { kindLook } from "../ui/kinds.js";
import { clamp } from "../ui/numbers.js";

/** @import { Track } from "../api.js" */
/** @import { Span } from "../app/url.js" */
/** @import { Palette } from "../chart/palette.js" */
/** @import { Band, Pen } from "../chart/pen.js" */

/**
 * @param {Pen} pen
 * @param {Track} track
 * @param {Span} span What the track covers.
 * @param {number | undefined} unit The track's, if it is a unit's.
 * @param {Band} band
 */
export function paintSummary(pen, track, span, unit, band) {
  const columns = (track.states?.issuing ?? track.busy ?? [0]).length;
  paintPicture(pen, { subject: track, columns, span }, band, (pixels) =>
    stackStates(pixels, columns, track, unit, pen.palette),
  );
}

/**
 * @param {Uint32Array} pixels
 * @param {number} width
 * @param {Track} track
 * @param {number | undefined} unit
 * @param {Palette} palette
 */
function stackStates(pixels, width, { states, busy }, unit, palette) {
  const [issuing, height] = [states?.issuing ?? busy ?? [], pixels.length / width];
  const paints = Array.from({ length: KINDS.length }, (_, kind) => palette[kindLook(kind).hue]);
  let [x, y, reached] = [0, 0, 0];
  /** @param {number} percentage @param {number} pixel @param {number} stripe */
  const stack = (percentage = 0, pixel = 0, stripe = pixel) => {
    if (!percentage) return;
    reached += percentage;
    // What little there is must show, or a brief issue would vanish.
    const end = clamp(Math.round((reached * height) / 100), 1, height);
    for (; y < end; y++) pixels[(height - 1 - y) * width + x] = (x + 3 * y) % 4 ? pixel : stripe;
  };
  for (; x < width; x++) {
    y = 0;
    reached = 0;
    stack(issuing[x], paints[states?.unit[x] ?? unit ?? 0]?.solidPixel);
    if (!states) continue;
    const hatch = paints[states.stall[x] ?? 0]?.hatchPixels;
    stack(states.stalled[x], hatch?.[0], hatch?.[1]);
    stack(states.waiting[x], paints[states.wait[x] ?? 0]?.palePixel);
    stack(states.idle[x], palette.idle.palePixel);
  }
}
