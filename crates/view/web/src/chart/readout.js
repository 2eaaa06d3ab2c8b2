import { keyHint } from "../app/keys.js";
import { update, watch } from "../app/state.js";
import { button, buttonGroup } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { amount, count, whole } from "../ui/format.js";
import { lengthOf, middleOf } from "./viewport.js";

/** @import { Span } from "../app/url.js" */
/** @import { Viewport } from "./viewport.js" */

/** @param {Span} span */
export const spanText = ({ from, to }) => `${whole(from)} – ${whole(to)}`;

/**
 * The end of a chart's toolbar: the measured span, the cycles on screen and buttons to zoom.
 * @param {Viewport} viewport
 * @param {number | undefined} hertz The shader clock.
 * @param {AbortSignal} signal
 */
export function readout(viewport, hertz, signal) {
  const measured = Object.assign(
    button("", "Clear the span (Escape)", () => update({ [viewport.spanKey]: null })),
    { className: "chip" },
  );
  const showSpan = () => {
    const cycles = viewport.span ? lengthOf(viewport.span) : 0;
    measured.hidden = !cycles;
    fill(
      measured,
      `Span of ${count(cycles, "cycle")}`,
      !!hertz && `, ${amount((1e9 * cycles) / hertz)} ns`,
    );
  };
  watch([viewport.spanKey], showSpan, signal);
  const window = el("output", {
    class: "faint",
    "aria-label": "Cycles on screen",
    "aria-live": "off",
  });
  watch([viewport.key], () => fill(window, spanText(viewport.window)), signal);
  /** @param {number} factor */
  const zoom = (factor) =>
    viewport.centre(middleOf(viewport.window), factor * lengthOf(viewport.window));
  const buttons = buttonGroup(
    "Zoom",
    button("−", keyHint("zoomOut"), () => zoom(3)),
    button("+", keyHint("zoomIn"), () => zoom(1 / 3)),
    button("Fit", keyHint("fit"), () => viewport.glideTo(viewport.bounds)),
  );
  return [el("span", "spacer"), measured, window, buttons];
}
