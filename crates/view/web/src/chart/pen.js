import { clamp } from "../ui/numbers.js";
import { currentPalette } from "./palette.js";

/** @import { Span } from "../app/url.js" */

/** @typedef {{ top: number, height: number }} Band */

const PADDING = 4;
const LEAST_CHARACTERS = 3;

/** @param {number} pixels */
const snap = (pixels) => Math.round(pixels * devicePixelRatio) / devicePixelRatio;

/** Draws one frame of a canvas whose horizontal axis is cycles. */
export class Pen {
  palette = currentPalette();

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
    const [left = 0, right = 0] = [from, to].map((cycle) =>
      snap(clamp(this.x(cycle), -3, this.width + 3)),
    );
    return [left, Math.max(right - left, 1)];
  }

  /**
   * @param {string | CanvasPattern} style
   * @param {number} left
   * @param {number} width
   * @param {Band} band
   */
  rectangle(style, left, width, { top, height }) {
    this.context.fillStyle = style;
    this.context.fillRect(snap(left), top, width, height);
  }

  /**
   * @param {string | CanvasPattern} style
   * @param {number} from
   * @param {number} to
   * @param {Band} band
   */
  block(style, from, to, band) {
    this.rectangle(style, ...this.extent(from, to), band);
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
   * As much of `text` as fits on a block, kept on screen.
   * @param {string} style
   * @param {string} text
   * @param {number} from
   * @param {number} to
   * @param {Band} band
   * @param {string} [backing] A colour to put behind it, over hatching.
   */
  label(style, text, from, to, { top, height }, backing) {
    const left = Math.max(this.x(from), 0) + PADDING;
    const room = Math.floor(
      (Math.min(this.x(to), this.width) - PADDING - left) / this.characterWidth,
    );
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
