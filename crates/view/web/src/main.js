// Starts the page, and shows the view that the URL asks for.

import { showBanner } from "./app/banner.js";
import { chosenDispatch } from "./app/dispatches.js";
import { Header } from "./app/header.js";
import { showWhenReady } from "./app/loading.js";
import { hasTwoCaptures } from "./app/opened.js";
import { releasePickers } from "./app/pickers.js";
import { state, watch } from "./app/state.js";
import { chosenView } from "./app/views.js";
import { diffView } from "./diff/diff.js";
import { comparisonOf, pairOf } from "./diff/pair.js";
import { gpuView } from "./gpu/gpu.js";
import { emptyCapture } from "./overview/health.js";
import { overviewView } from "./overview/overview.js";
import { recall } from "./server/ask.js";
import { sweepView } from "./sweep/sweep.js";
import { traceView } from "./trace/trace.js";
import { el } from "./ui/dom.js";
import { hideTooltip } from "./ui/tooltip.js";

const VIEWS = {
  overview: overviewView,
  trace: traceView,
  gpu: gpuView,
  diff: diffView,
  sweep: sweepView,
};

addEventListener("unhandledrejection", ({ reason }) => showBanner(reason.message));
releasePickers();

const header = new Header();
const main = el("main", "");
document.body.prepend(...header.nodes, main);

/** @param {AbortSignal} signal */
async function currentView(signal) {
  const side = hasTwoCaptures ? state.capture : "a";
  const capture = await recall("capture", { side });
  const view = chosenView(capture);
  const firstPair = view === "diff" ? (await comparisonOf(capture)).pairs[0] : undefined;
  signal.throwIfAborted();
  const subject = chosenDispatch(capture, side, firstPair?.[side][0]);
  const pair = subject && view === "diff" ? await pairOf(subject) : null;
  signal.throwIfAborted();
  main.dataset.view = view;
  header.show(subject, pair);
  return subject ? VIEWS[view](subject, signal) : emptyCapture(capture);
}

/** How far each page was scrolled when the user left it. @type {Map<string, number>} */
const scrolled = new Map();
const scroller = () => main.querySelector(".diff-summary") ?? main;

let shown = { page: "", life: new AbortController() };
watch(["view", "capture", "dispatch", "pair_a", "pair_b"], async () => {
  const { view, capture, dispatch, pair_a, pair_b } = state;
  const page = JSON.stringify([view, capture, dispatch, view === "diff" && [pair_a, pair_b]]);
  if (page === shown.page) return;
  shown.life.abort();
  shown = { page, life: new AbortController() };
  const { signal } = shown.life;
  hideTooltip();
  await showWhenReady(main, currentView(signal), signal);
  if (signal.aborted) return;
  scroller().scrollTop = scrolled.get(page) ?? 0;
  signal.addEventListener("abort", () => scrolled.set(page, scroller().scrollTop));
});
