// The whole GPU: occupancy and counters above the waves of every compute unit.

import { onKeys } from "../app/keys.js";
import { update, watch } from "../app/state.js";
import { followKeys } from "../chart/gestures.js";
import { readout } from "../chart/readout.js";
import { Stage } from "../chart/stage.js";
import { Viewport } from "../chart/viewport.js";
import { emptyCapture } from "../overview/health.js";
import { ask, oneAtATime, recall } from "../server/ask.js";
import { chooser } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { swatch } from "../ui/kinds.js";
import { pane, split } from "../ui/split.js";
import { SeriesChart } from "./series.js";
import { UnitChart } from "./units.js";

/** @import { Subject } from "../app/dispatches.js" */
/** @import { Coverage } from "../chart/stage.js" */

/** @param {Subject} subject @param {AbortSignal} signal */
export async function gpuView({ capture, of }, signal) {
  const [outline, { recording }] = await Promise.all([
    recall("gpu", { ...of, width: 256, count: 1 }),
    recall("overview", of),
  ]);
  signal.throwIfAborted();
  if (!outline.units.length)
    return emptyCapture(capture, "The capture does not say where this dispatch's waves ran");
  const viewport = new Viewport("gpu_", outline.whole, signal);
  const [series, units] = [new SeriesChart(outline), new UnitChart(outline)];
  const upper = new Stage(
    series,
    viewport,
    { label: "Occupancy and counters", hasRuler: true },
    signal,
  );
  const lower = new Stage(
    units,
    viewport,
    { label: "Waves by compute unit", hasRuler: false },
    signal,
  );
  /** @type {Coverage | null} */
  let loaded = null;
  const load = oneAtATime(async () => {
    const coverage = lower.lacking(loaded);
    if (!coverage) return;
    const gpu = await ask("gpu", { ...of, ...coverage });
    loaded = coverage;
    for (const chart of [series, units]) chart.show(gpu);
    for (const stage of [upper, lower]) stage.repaint();
  });
  lower.addEventListener("move", load);
  watch(["gpu_rows"], () => lower.layOut(), signal);
  followKeys(viewport, () => viewport.glideTo(viewport.bounds), signal);
  onKeys({ clear: () => update({ gpu_span: null }) }, signal);

  const engines = new Set(outline.units.map(({ engine }) => engine)).size;
  const facts = el("span", "faint clipped", outline.summary);
  const toolbar = el(
    "div",
    "toolbar",
    el("h2", "", "GPU"),
    chooser(
      "gpu_rows",
      [
        ["compact", "Compact", "Show as many compute units as fit"],
        ["tall", "Tall", "Give every wave room"],
      ],
      signal,
    ),
    facts,
    readout(viewport, recording?.clock?.shader_hertz, signal),
  );
  const key = el(
    "div",
    "legend",
    el("span", "", swatch("salu"), "wave with instructions"),
    el("span", "", swatch("vmem"), "selected wave"),
    el("span", "", swatch("other"), "other wave"),
    outline.counters.some(({ unit }) => unit) &&
      el("span", "", "counters are of the whole GPU, in each sample"),
    outline.counters.some(({ doubt }) => doubt) && el("span", "", "? doubtful counter"),
    el("span", "spacer"),
    engines > 1 &&
      (outline.aligned
        ? "The engines are on one clock"
        : "Each engine counts cycles on its own clock"),
  );
  const share = Math.min(0.5, 0.12 + 0.05 * series.labels.length);
  const charts = split(
    "occupancy chart",
    "rows",
    share,
    pane("Occupancy", upper.node),
    pane("Compute units", lower.node),
  );
  const node = pane("GPU", toolbar, charts, el("div", "footer", key));
  node.classList.add("gpu");
  return node;
}
