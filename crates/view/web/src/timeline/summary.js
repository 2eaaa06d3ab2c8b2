// Paints a track that is too dense for its steps: a stack of wave states in each column.

import { contextOf } from "../chart/palette.js";
import { KINDS } from "../names.js";
import { kindLook } from "../ui/kinds.js";
import { clamp } from "../ui/numbers.js";

/** @import { Track } from "../api.js" */
/** @import { Span } from "../app/url.js" */
/** @import { Palette } from "../chart/palette.js" */
/** @import { Band, Pen } from "../chart/pen.js" */

/** @type {WeakMap<Track, { palette: Palette, image: OffscreenCanvas }>} */
const images = new WeakMap();

/**
 * @param {Pen} pen
 * @param {Track} track
 * @param {Span} span What the track covers.
 * @param {number | undefined} unit The track's, if it is a unit's.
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
 * @param {number | undefined} unit
 * @param {Palette} palette
 * @param {number} height
 */
function imageOf({ states, busy }, unit, palette, height) {
  const issuing = states?.issuing ?? busy ?? [0];
  const image = new ImageData(issuing.length, height);
  const pixels = new Uint32Array(image.data.buffer);
  const { width } = image;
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
  const canvas = new OffscreenCanvas(image.width, height);
  contextOf(canvas).putImageData(image, 0, 0);
  return canvas;
}
