import { state, update, watch } from "../app/state.js";
import { clamp } from "../ui/numbers.js";

/** @import { Span } from "../app/url.js" */

const LEAST_CYCLES = 8;
const GLIDE_MS = 180;
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

/** @param {Span} span */
export const lengthOf = ({ from, to }) => to - from;

/** @param {Span} span */
export const middleOf = ({ from, to }) => (from + to) / 2;

/**
 * `span` with `share` of its length added on each side.
 * @param {Span} span
 * @param {number} share
 */
export const padded = (span, share) => ({
  from: span.from - share * lengthOf(span),
  to: span.to + share * lengthOf(span),
});

/** Which cycles a chart shows. It sends `move` whenever that changes. */
export class Viewport extends EventTarget {
  #frame = 0;
  #isGliding = false;
  #signal;

  /**
   * @param {"" | "gpu_"} prefix That of the keys under which the state holds it and its span.
   * @param {Span} bounds
   * @param {AbortSignal} signal
   */
  constructor(prefix, { from, to }, signal) {
    super();
    this.#signal = signal;
    this.key = /** @type {const} */ (`${prefix}cycles`);
    this.spanKey = /** @type {const} */ (`${prefix}span`);
    this.bounds = { from, to: Math.max(to, from + LEAST_CYCLES) };
    /** What is drawn, which lags behind `window` in a glide. */
    this.shown = this.window;
    watch([this.key], () => this.#follow(), signal);
  }

  get window() {
    return this.#within(state[this.key] ?? this.bounds);
  }

  /** The measured span. */
  get span() {
    return state[this.spanKey];
  }

  set span(span) {
    update({ [this.spanKey]: span });
  }

  /** @param {Span} span */
  #within(span) {
    const length = clamp(lengthOf(span), LEAST_CYCLES, lengthOf(this.bounds));
    const from = clamp(middleOf(span) - length / 2, this.bounds.from, this.bounds.to - length);
    return { from, to: from + length };
  }

  /** @param {Span} span */
  jumpTo(span) {
    // A late reply must not move the chart that has taken the place of this one.
    if (this.#signal.aborted) return;
    const isWhole = lengthOf(span) >= lengthOf(this.bounds);
    update({ [this.key]: isWhole ? null : this.#within(span) });
  }

  /** Moves visibly, so that the user sees where to. @param {Span} span */
  glideTo(span) {
    this.#isGliding = !stillness.matches;
    this.jumpTo(span);
    this.#isGliding = false;
  }

  /**
   * @param {number} factor Above 1 shows more.
   * @param {number} anchor The share of the width that stays put.
   */
  zoom(factor, anchor) {
    const before = lengthOf(this.window);
    const length = Math.max(before * factor, LEAST_CYCLES);
    const from = this.window.from + anchor * (before - length);
    this.jumpTo({ from, to: from + length });
  }

  /** @param {number} widths */
  pan(widths) {
    const { from, to } = this.window;
    this.jumpTo({ from: from + widths * (to - from), to: to + widths * (to - from) });
  }

  /**
   * Glides to have `cycle` in the middle.
   * @param {number} cycle
   * @param {number} [length]
   */
  centre(cycle, length = lengthOf(this.window)) {
    this.glideTo({ from: cycle - length / 2, to: cycle + length / 2 });
  }

  #follow() {
    cancelAnimationFrame(this.#frame);
    const [start, goal] = [this.shown, this.window];
    const end = performance.now() + (this.#isGliding ? GLIDE_MS : 0);
    const step = () => {
      const left = (end - performance.now()) / GLIDE_MS;
      this.shown = left > 0 ? between(start, goal, 1 - left ** 2) : goal;
      this.dispatchEvent(new Event("move"));
      if (left > 0) this.#frame = requestAnimationFrame(step);
    };
    step();
  }
}

/**
 * Part of the way from one window to another, zooming at an even rate.
 * @param {Span} start
 * @param {Span} goal
 * @param {number} share
 */
function between(start, goal, share) {
  const [first, last] = [lengthOf(start), lengthOf(goal)];
  const length = first * (last / first) ** share;
  const travelled = Math.abs(last - first) < 1 ? share : (length - first) / (last - first);
  const from = start.from + travelled * (goal.from - start.from);
  return { from, to: from + length };
}
