import { ask } from "../server/ask.js";
import { pause } from "../server/http.js";
import { notice } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { whole } from "../ui/format.js";

const POLL_MS = 250;
/** @type {Record<string, string>} */
const STAGES = { report: "Decoding the capture", timeline: "Indexing the timeline" };

/**
 * Puts `content` into `parent` when it is ready: until then its progress,
 * and if it fails the reason.
 * @param {HTMLElement} parent
 * @param {Promise<Node | Node[]>} content
 * @param {AbortSignal} signal
 */
export async function showWhenReady(parent, content, signal) {
  fill(parent, progress());
  const shown = await content.catch((error) => notice("This could not be shown", error.message));
  if (!signal.aborted) fill(parent, shown);
}

function progress() {
  const [title, amount] = [el("h2", "", "Loading"), el("p", "")];
  const meter = el("progress", { "aria-label": "Progress" });
  const node = el("div", { class: "notice loading", role: "status" }, title, meter, amount);
  const follow = async () => {
    for (await pause(POLL_MS); node.isConnected; await pause(POLL_MS)) {
      const { work } = await ask("status", {});
      if (!work) continue;
      fill(title, STAGES[work.stage]);
      if (!work.total_bytes) continue;
      meter.value = work.done_bytes / work.total_bytes;
      fill(amount, `${whole(work.done_bytes / 1e6)} of ${whole(work.total_bytes / 1e6)} MB`);
    }
  };
  follow();
  return node;
}
