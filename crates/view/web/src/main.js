// Starts the page, and shows the view that the URL asks for.

import { showBanner } from "./app/banner.js";
import { chosenDispatch } from "./app/dispatches.js";
import { Header } from "./app/header.js";
import { showWhenReady } from "./app/loading.js";
import { state, watch } from "./app/state.js";
import { diffView } from "./diff/diff.js";
import { gpuView } from "./gpu/gpu.js";
import { emptyCapture } from "./overview/health.js";
import { overviewView } from "./overview/overview.js";
import { ask, recall } from "./server/ask.js";
import { traceView } from "./trace/trace.js";
import { el } from "./ui/dom.js";
import { hideTooltip } from "./ui/tooltip.js";

const VIEWS = { overview: overviewView, trace: traceView, gpu: gpuView, diff: diffView };

addEventListener("unhandledrejection", ({ reason }) => showBanner(reason.message));

const { paths } = await ask("status", {});
const isDiff = paths.length > 1;
const header = new Header(paths);
const main = el("main", "");
document.body.prepend(header.node, main);

/** @param {AbortSignal} signal */
async function currentView(signal) {
  const asked = state.view || "diff";
  const view = asked === "diff" && !isDiff ? "overview" : asked;
  const side = isDiff ? state.capture : "a";
  main.dataset.view = view;
  header.showView(view, side);
  const capture = await recall("capture", { side });
  signal.throwIfAborted();
  const subject = chosenDispatch(capture, side);
  header.showDispatch(subject);
  return subject ? VIEWS[view](subject, signal) : emptyCapture(capture);
}

let shown = new AbortController();
watch(["view", "capture", "dispatch"], () => {
  shown.abort();
  shown = new AbortController();
  hideTooltip();
  showWhenReady(main, currentView(shown.signal), shown.signal);
});
