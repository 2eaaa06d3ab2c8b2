// Paints a track that is too dense for its steps: a stack of wave states in each column.

import { contextOf } from "../chart/palette.js";
import { kindLook } from "../ui/kinds.js";

/** @import { Kind, Track } from "../api.js" */
/** @import { Span } from "../app/url.js" */
/** @import { Palette } from "../chart/palette.js" */
/** @import { Band, Pen } from "../chart/pen.js" */

/** @type {WeakMap<Track, { palette: Palette, image: OffscreenCanvas }>} */
const images = new WeakMap();

/**
 * @param {Pen} pen
 * @param {Track} track
 * @param {Span} span What the track covers.
 * @param {Kind | undefined} unit The track's, if it is a unit's.
 * @param {Band} band
 */
export function paintSummary(pen, track, span, unit, { top, height }) {
  const { palette, context } = pen;
  let made = images.get(track);
  if (made?.palette !== palette || made.image.height !== height) {
    made = { palette, image: imageOf(track, unit, palette, height) };
    images.set(track, made);
  }
  context.imageSmoothingEnabled = false;
  context.drawImage(made.image, pen.x(span.from), top, pen.x(span.to) - pen.x(span.from), height);
}

/**
 * Pixels are written directly: a rectangle for each state of each column would take many frames.
 * @param {Track} track
 * @param {Kind | undefined} unit
 * @param {Palette} palette
 * @param {number} height
 */
function imageOf({ states, busy }, unit, palette, height) {
  const issuing = states?.issuing ?? busy ?? [0];
  const image = new ImageData(issuing.length, height);
  const pixels = new Uint32Array(image.data.buffer);
  /** @param {Kind | undefined} kind */
  const paints = (kind) => palette[kindLook(kind).hue];
  for (let x = 0; x < image.width; x++) {
    let [y, reached] = [0, 0];
    /** @param {number | undefined} percentage @param {number} pixel @param {number} [stripe] */
    const stack = (percentage, pixel, stripe = pixel) => {
      reached = Math.min(100, reached + (percentage ?? 0));
      // What little there is must show, or a brief issue would vanish.
      const end = Math.min(
        height,
        Math.max(Math.round((reached * height) / 100), percentage && !y ? 1 : 0),
      );
      for (; y < end; y++)
        pixels[(height - 1 - y) * image.width + x] = (x + 3 * y) % 4 === 0 ? stripe : pixel;
    };
    stack(issuing[x], paints(states?.unit[x] ?? unit).solidPixel);
    if (!states) continue;
    stack(states.stalled[x], ...paints(states.stall[x]).hatchPixels);
    stack(states.waiting[x], paints(states.wait[x]).palePixel);
    stack(states.idle[x], palette.idle.palePixel);
  }
  const canvas = new OffscreenCanvas(image.width, height);
  contextOf(canvas).putImageData(image, 0, 0);
  return canvas;
}
