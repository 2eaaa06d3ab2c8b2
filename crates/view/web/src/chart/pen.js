import { currentPalette } from "./palette.js";

/** @import { Span } from "../app/url.js" */

/** @typedef {{ top: number, height: number }} Band */

/** @typedef {string | CanvasPattern} Style */

const PADDING = 4;
const LEAST_CHARACTERS = 3;

/** Draws one frame of a canvas whose horizontal axis is cycles. */
export class Pen {
  palette = currentPalette();
  #scale = devicePixelRatio;
  /**
   * The rectangles of a batch by style: the left, top, width and height of each.
   * @type {Map<Style, number[]> | null}
   */
  #batch = null;

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Span} window The cycles on screen.
   * @param {number} width
   */
  constructor(context, window, width) {
    this.context = context;
    this.window = window;
    this.width = width;
    this.pixelsPerCycle = width / (window.to - window.from);
    context.font = `11px ${this.palette.mono}`;
    context.textBaseline = "middle";
    this.characterWidth = context.measureText("0").width;
  }

  /** @param {number} cycle */
  x(cycle) {
    return (cycle - this.window.from) * this.pixelsPerCycle;
  }

  /** @param {number} from @param {number} to */
  shows(from, to) {
    return to >= this.window.from && from <= this.window.to;
  }

  /**
   * The left and width of some cycles: on whole pixels, at least one, and cut off just off screen.
   * @param {number} from
   * @param {number} to
   * @returns {[number, number]}
   */
  extent(from, to) {
    const left = this.#snap(Math.max(this.x(from), -3));
    const right = this.#snap(Math.max(this.x(to), -3));
    return [left, Math.max(right - left, 1)];
  }

  /**
   * @param {Style} style
   * @param {number} left
   * @param {number} width
   * @param {Band} band
   */
  rectangle(style, left, width, { top, height }) {
    if (!this.#batch) {
      this.context.fillStyle = style;
      this.context.fillRect(this.#snap(left), top, width, height);
      return;
    }
    if (!this.#batch.has(style)) this.#batch.set(style, []);
    this.#batch.get(style)?.push(this.#snap(left), top, width, height);
  }

  /**
   * Draws the rectangles of `draw` style by style, as a change of style
   * costs more than one of them.
   * @param {() => void} draw
   */
  batched(draw) {
    /** @type {Map<Style, number[]>} */
    const batch = new Map();
    this.#batch = batch;
    draw();
    this.#batch = null;
    for (const [style, sides] of batch) {
      this.context.fillStyle = style;
      for (let at = 0; at < sides.length; at += 4) {
        this.context.fillRect(
          sides[at] ?? 0,
          sides[at + 1] ?? 0,
          sides[at + 2] ?? 0,
          sides[at + 3] ?? 0,
        );
      }
    }
  }

  /** @param {number} x */
  #snap(x) {
    return Math.round(Math.min(x, this.width + 3) * this.#scale) / this.#scale;
  }

  /**
   * @param {Style} style
   * @param {number} from
   * @param {number} to
   * @param {Band} band
   */
  block(style, from, to, band) {
    const [left, width] = this.extent(from, to);
    this.rectangle(style, left, width, band);
  }

  /**
   * @param {string} style
   * @param {number} from
   * @param {number} to
   * @param {Band} band
   * @param {number} thickness
   */
  outline(style, from, to, { top, height }, thickness) {
    const [left, width] = this.extent(from, to);
    Object.assign(this.context, { strokeStyle: style, lineWidth: thickness });
    this.context.strokeRect(
      left - thickness / 2,
      top - thickness / 2,
      width + thickness,
      height + thickness,
    );
  }

  /** @param {string} style @param {string} text @param {number} left @param {number} middle */
  text(style, text, left, middle) {
    this.context.fillStyle = style;
    this.context.fillText(text, left, middle + 0.5);
  }

  /**
   * The first of `texts` that fits on a block, or the start of the last; kept on screen.
   * @param {string} style
   * @param {string[]} texts
   * @param {number} from
   * @param {number} to
   * @param {Band} band
   * @param {string} [backing] A colour to put behind it, over hatching.
   */
  label(style, texts, from, to, { top, height }, backing) {
    const left = Math.max(this.x(from), 0) + PADDING;
    const room = Math.floor(
      (Math.min(this.x(to), this.width) - PADDING - left) / this.characterWidth,
    );
    const text = texts.find(({ length }) => length <= room) ?? texts.at(-1) ?? "";
    if (room < Math.min(text.length, LEAST_CHARACTERS + 1)) return;
    const fitting = text.length > room ? `${text.slice(0, room - 1)}…` : text;
    const middle = top + height / 2;
    if (backing) {
      const width = fitting.length * this.characterWidth + PADDING;
      this.rectangle(backing, left - PADDING / 2, width, {
        top: Math.round(middle - 5),
        height: 11,
      });
    }
    this.text(style, fitting, left, middle);
  }

  /** @param {number} alpha @param {() => void} draw */
  faded(alpha, draw) {
    this.context.globalAlpha = alpha;
    draw();
    this.context.globalAlpha = 1;
  }
}
