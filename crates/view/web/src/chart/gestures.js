// The pointer, the wheel and WASD on a chart, as in Perfetto.

import { isKey, onKeys } from "../app/keys.js";
import { clamp } from "../ui/numbers.js";
import { hideTooltip, showTooltip } from "../ui/tooltip.js";
import { MAP_HEIGHT } from "./ruler.js";
import { lengthOf, padded } from "./viewport.js";

/** @import { Stage } from "./stage.js" */
/** @import { Viewport } from "./viewport.js" */

const DRAG_PIXELS = 4;
const ZOOM_PER_WHEEL_PIXEL = 1.004;
const ZOOM_PER_SECOND = 30;
const WIDTHS_PER_SECOND = 1.2;
/** A tap moves as far as this long a hold, however short it is. */
const TAP_SECONDS = 0.06;

/** The share of the width at which keys zoom: the pointer's, while it is on a chart. */
let anchor = 0.5;

/** @param {Stage} stage */
export function followPointer(stage) {
  const { canvas, viewport, chart } = stage;
  /** @type {((event: PointerEvent) => void) | null} */
  let drag = null;
  let [downX, hasDragged] = [0, false];
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button === 2) return;
    canvas.setPointerCapture(event.pointerId);
    [drag, downX, hasDragged] = [dragFrom(stage, event), event.offsetX, false];
  });
  canvas.addEventListener("pointermove", (event) => {
    anchor = event.offsetX / stage.width;
    hasDragged ||= Math.abs(event.offsetX - downX) >= DRAG_PIXELS;
    if (hasDragged) drag?.(event);
    const point = drag ? null : stage.pointAt(event);
    showTooltip(event, point && chart.describe(point));
  });
  canvas.addEventListener("pointerup", (event) => {
    const point = stage.pointAt(event);
    if (!drag || hasDragged) return;
    if (point) chart.pick(point);
    else if (event.offsetY < MAP_HEIGHT) drag(event);
  });
  canvas.addEventListener("lostpointercapture", () => {
    if (stage.draggedSpan && lengthOf(stage.draggedSpan)) viewport.span = stage.draggedSpan;
    [drag, stage.draggedSpan] = [null, null];
    stage.repaint();
  });
  canvas.addEventListener("pointerleave", () => {
    anchor = 0.5;
    hideTooltip();
  });
  canvas.addEventListener("dblclick", ({ offsetX }) => {
    viewport.centre(stage.cycleAt(offsetX), lengthOf(viewport.window) / 5);
  });
  canvas.addEventListener("wheel", (event) => turnWheel(stage, event), { passive: false });
}

/**
 * What a drag does as it moves on: go through the map, pan, or measure.
 * @param {Stage} stage
 * @param {PointerEvent} start
 * @returns {(event: PointerEvent) => void}
 */
function dragFrom(stage, start) {
  const { viewport } = stage;
  const { bounds } = viewport;
  const held = stage.cycleAt(start.offsetX);
  /** @param {number} cycle @param {number} x */
  const putAt = (cycle, x) => viewport.pan((cycle - stage.cycleAt(x)) / lengthOf(viewport.window));
  if (start.offsetY < MAP_HEIGHT && !stage.pointAt(start)) {
    return ({ offsetX }) =>
      putAt(bounds.from + (offsetX / stage.width) * lengthOf(bounds), stage.width / 2);
  }
  if (start.shiftKey || start.button === 1) return ({ offsetX }) => putAt(held, offsetX);
  return ({ offsetX }) => {
    const ends = [held, stage.cycleAt(offsetX)].map((cycle) =>
      Math.round(clamp(cycle, bounds.from, bounds.to)),
    );
    stage.draggedSpan = { from: Math.min(...ends), to: Math.max(...ends) };
    stage.repaint();
  };
}

/** @param {Stage} stage @param {WheelEvent} event */
function turnWheel(stage, event) {
  const { deltaX, deltaY, offsetX } = event;
  hideTooltip();
  if (event.shiftKey || Math.abs(deltaX) > Math.abs(deltaY)) {
    stage.viewport.pan((deltaX || deltaY) / stage.width);
  } else if (event.ctrlKey || event.metaKey || !stage.canScroll || !stage.pointAt(event)) {
    stage.viewport.zoom(ZOOM_PER_WHEEL_PIXEL ** deltaY, offsetX / stage.width);
  } else {
    return;
  }
  event.preventDefault();
}

/**
 * @param {Viewport} viewport
 * @param {() => void} showSelection What F does when there is no span.
 * @param {AbortSignal} signal
 */
export function followKeys(viewport, showSelection, signal) {
  /** @type {[import("../app/keys.js").Action, (seconds: number) => void][]} */
  const moves = [
    ["zoomIn", (seconds) => viewport.zoom(ZOOM_PER_SECOND ** -seconds, anchor)],
    ["zoomOut", (seconds) => viewport.zoom(ZOOM_PER_SECOND ** seconds, anchor)],
    ["panLeft", (seconds) => viewport.pan(-WIDTHS_PER_SECOND * seconds)],
    ["panRight", (seconds) => viewport.pan(WIDTHS_PER_SECOND * seconds)],
  ];
  /** @type {Map<string, KeyboardEvent>} */
  const held = new Map();
  /** @param {KeyboardEvent} press */
  const startMoving = (press) => {
    const move = moves.find(([action]) => isKey(press, action))?.[1];
    if (!move || held.has(press.code)) return;
    held.set(press.code, press);
    hideTooltip();
    let last = performance.now() - 1000 * TAP_SECONDS;
    const step = () => {
      if (held.get(press.code) !== press || signal.aborted) return;
      const now = performance.now();
      move(Math.min((now - last) / 1000, TAP_SECONDS));
      last = now;
      requestAnimationFrame(step);
    };
    step();
  };
  addEventListener("keydown", startMoving, { signal });
  addEventListener("keyup", ({ code }) => held.delete(code), { signal });
  addEventListener("blur", () => held.clear(), { signal });
  const measure = () => {
    const { from, to } = viewport.window;
    viewport.span = { from: Math.round(from), to: Math.round(to) };
  };
  const focus = () =>
    viewport.span ? viewport.glideTo(padded(viewport.span, 0.05)) : showSelection();
  onKeys({ fit: () => viewport.glideTo(viewport.bounds), focus, measure }, signal);
}
