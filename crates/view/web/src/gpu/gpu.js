// The whole GPU: occupancy, wave states and counters above the waves of every compute unit.

import { onKeys } from "../app/keys.js";
import { state, update, watch } from "../app/state.js";
import { followKeys } from "../chart/gestures.js";
import { readout } from "../chart/readout.js";
import { Stage } from "../chart/stage.js";
import { padded, Viewport } from "../chart/viewport.js";
import { emptyCapture } from "../overview/health.js";
import { ask, oneAtATime, recall } from "../server/ask.js";
import { chooser } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { swatch } from "../ui/kinds.js";
import { pane, split } from "../ui/split.js";
import { Cursor } from "./cursor.js";
import { namesIn, STATES } from "./curves.js";
import { flawNote } from "./flaws.js";
import { formulaField } from "./formula-field.js";
import { outlineOf } from "./outline.js";
import { SeriesChart } from "./series.js";
import { UnitChart } from "./units.js";

/** @import { DispatchQuery, Gpu } from "../api.js" */
/** @import { Subject } from "../app/dispatches.js" */
/** @import { Coverage } from "../chart/stage.js" */

/** @param {Subject} subject @param {AbortSignal} signal */
export async function gpuView({ capture, of }, signal) {
  const [outline, { recording }] = await Promise.all([outlineOf(of), recall("overview", of)]);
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
    cursor.show();
  });
  const cursor = new Cursor({ series, units, upper, lower, load }, signal);
  lower.addEventListener("move", load);
  watch(["gpu_rows"], () => lower.layOut(), signal);
  const formula = formulaField(
    namesIn(outline),
    (formulas) => {
      series.showFormulas(formulas);
      upper.relabel();
      cursor.clear();
    },
    signal,
  );
  followKeys(
    viewport,
    () => (cursor.isSet ? cursor.zoom() : zoomToWave(of, outline, lower)),
    signal,
  );
  const clear = () => {
    if (state.gpu_span) return update({ gpu_span: null });
    if (!cursor.isSet) update({ wave: null, at: null });
    cursor.clear();
  };
  onKeys({ clear }, signal);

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
    el("span", { class: "summary faint clipped", title: outline.summary }, outline.summary),
    formula.input,
    readout(viewport, recording?.clock?.shader_hertz, signal),
    formula.complaint,
  );
  const share = Math.min(0.5, 0.16 + 0.05 * series.labels.length);
  const charts = split(
    "occupancy chart",
    "rows",
    share,
    pane("Occupancy", upper.node),
    pane("Compute units", lower.node),
  );
  const node = pane(
    "GPU",
    toolbar,
    charts,
    el("div", "footer", flawNote(outline.flaws), cursor.node, legendOf(outline)),
  );
  node.classList.add("gpu");
  return node;
}

/**
 * Shows the selected wave in its unit's row, or everything if there is none.
 * @param {DispatchQuery} of
 * @param {Gpu} gpu
 * @param {Stage} stage That of the units.
 */
async function zoomToWave(of, { units }, stage) {
  const { viewport } = stage;
  // A link may name a wave that does not exist.
  const wave =
    state.wave !== null && (await ask("wave", { ...of, wave: state.wave }).catch(() => null));
  const track = wave ? (await recall("tracks", of)).wave[wave.track] : undefined;
  const row = units.findIndex(({ engine, cu }) => engine === track?.engine && cu === track.cu);
  const offset = units[row]?.offset;
  if (!wave || offset === undefined) return viewport.glideTo(viewport.bounds);
  viewport.glideTo(padded({ from: wave.begin + offset, to: wave.end + offset }, 0.05));
  stage.reveal(row);
}

/** @param {Gpu} gpu */
function legendOf({ units, states, counters, aligned, guessed_engines }) {
  const engines = new Set(units.map(({ engine }) => engine)).size;
  return el(
    "div",
    "legend",
    states &&
      STATES.map((name) => el("span", "", swatch(name === "idle" ? name : "salu", name), name)),
    states && el("span", "", "·"),
    el("span", "", swatch("salu"), "wave with instructions"),
    el("span", "", swatch("vmem"), "selected wave"),
    el("span", "", swatch("other"), "other wave"),
    counters.some(({ unit }) => unit) &&
      el("span", "", "counters are of the whole GPU, in each sample"),
    counters.some(({ doubt }) => doubt) && el("span", "", "? doubtful counter"),
    el("span", "spacer"),
    engines > 1 &&
      (aligned ? "The engines are on one clock" : "Each engine counts cycles on its own clock"),
    guessed_engines.map((engine) => `; SE ${engine} is placed by its first wave`),
  );
}
