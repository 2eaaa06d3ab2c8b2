// Columns written pixel by pixel. A shape for each column of each row would take many frames.

import { contextOf } from "./palette.js";

/** @import { Span } from "../app/url.js" */
/** @import { Palette } from "./palette.js" */
/** @import { Band, Pen } from "./pen.js" */

/** @type {WeakMap<object, { palette: Palette, canvas: OffscreenCanvas }>} */
const pictures = new WeakMap();

/**
 * Stretches a picture over a span. It is kept for as long as its `subject` is.
 * @param {Pen} pen
 * @param {{ subject: object, columns: number, span: Span }} picture
 * @param {Band} band
 * @param {(pixels: Uint32Array) => void} write Gets them row by row, from the top.
 */
export function paintPicture(pen, { subject, columns, span }, { top, height }, write) {
  const { palette, context } = pen;
  let made = pictures.get(subject);
  if (made?.palette !== palette || made.canvas.height !== height) {
    const image = new ImageData(columns, height);
    write(new Uint32Array(image.data.buffer));
    made = { palette, canvas: new OffscreenCanvas(columns, height) };
    contextOf(made.canvas).putImageData(image, 0, 0);
    pictures.set(subject, made);
  }
  context.imageSmoothingEnabled = false;
  context.drawImage(made.canvas, pen.x(span.from), top, pen.x(span.to) - pen.x(span.from), height);
}
