import { showBanner } from "../app/banner.js";

/** @import { Failure } from "../api.js" */

const RETRY_MS = 1000;
/** The status of every reply once a file of the capture has changed. */
const CAPTURE_CHANGED = 409;

/** Settles when a lost server is back. @type {Promise<void> | null} */
let reconnection = null;
let openRequests = 0;
/** Why no figure may be shown any more, once a file of the capture has changed. */
export let captureChange = "";

/** @param {number} milliseconds */
export const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

/**
 * The server's reply. If the server is lost, this says so and waits for it: SSH tunnels come back.
 * @param {string} route
 * @param {object} query
 * @returns {Promise<unknown>}
 */
export async function get(route, query) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  for (;;) {
    const reply = await attempt(`api/${route}?${new URLSearchParams(given)}`);
    if (reply?.ok) return reply.body;
    if (reply) {
      const { error } = /** @type {Failure} */ (reply.body);
      // This concerns the whole page, and not only the part that asked.
      if (reply.status === CAPTURE_CHANGED) {
        captureChange = error;
        showBanner(error);
      }
      throw new Error(error);
    }
    reconnection ??= reconnect();
    await reconnection;
  }
}

/** @param {string} url */
async function attempt(url) {
  countRequests(1);
  try {
    const response = await fetch(url);
    const { ok, status } = response;
    return { ok, status, body: /** @type {unknown} */ (await response.json()) };
  } catch {
    return null;
  } finally {
    countRequests(-1);
  }
}

/** @param {number} change */
function countRequests(change) {
  openRequests += change;
  document.body.classList.toggle("asking", openRequests > 0);
}

async function reconnect() {
  const banner = showBanner(
    "The server is not answering. This page goes on when it is back; " +
      "if you start wavesight view again, open the new URL that it prints.",
  );
  do await pause(RETRY_MS);
  while (!(await attempt("api/status"))?.ok);
  banner.remove();
  reconnection = null;
}
