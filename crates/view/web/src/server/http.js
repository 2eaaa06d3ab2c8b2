import { showBanner } from "../app/banner.js";
import { canResume, nextUrl } from "./resume.js";

/** @import { Failure } from "../api.js" */

const RETRY_MS = 1000;
/** The status of every reply from a server that has another token. */
const REFUSED = 403;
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
    if (reply?.status === REFUSED) return resume();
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
  const restarted = canResume
    ? ", or started again with the same paths and port."
    : "; if you start wavesight view again, open the new URL that it prints.";
  const banner = showBanner(
    `The server is not answering. This page goes on when it is back${restarted}`,
  );
  do await pause(RETRY_MS);
  while (!(await attempt("api/status")));
  banner.remove();
  reconnection = null;
}

/**
 * Loads the same view from a later run of the server, whose capture may have been recorded anew.
 
 * @returns {Promise<never>}
 */
async function resume() {
  const url = canResume && (await nextUrl());
  if (url) {
    location.replace(url + location.hash);
    return new Promise(() => {});
  }
  const advice =
    "Another server has this port now. If it is wavesight view, open the URL that it printed; " +
    "to come back to the same place, add what follows the # in this address.";
  showBanner(advice);
  throw new Error(advice);
}

// Whoever restarts the server comes back from a terminal, and a reload would lose the key.
if (canResume) addEventListener("focus", () => get("status", {}));
