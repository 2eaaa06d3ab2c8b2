// Where the page gets its figures: from the server, or from the exported file itself.

import { embeddedRoutes } from "./embedded.js";
import { exported } from "./exported.js";
import { captureChange, get } from "./http.js";

/** @import { Routes } from "../api.js" */

const sides = exported?.sides.map((side) => exported && embeddedRoutes(side, exported));

export const isExported = exported !== null;

/**
 * @template {keyof Routes} Route
 * @param {Route} route
 * @param {Routes[Route]["query"]} query
 * @returns {Promise<Routes[Route]["reply"]>}
 */
export async function ask(route, query) {
  const routes = sides?.["side" in query && query.side === "b" ? 1 : 0];
  if (routes) return routes[route](query);
  return /** @type {Routes[Route]["reply"]} */ (await get(route, query));
}

/** @type {Map<string, { question: string, reply: Promise<unknown> }>} */
const lastReplies = new Map();

/**
 * As `ask`, but the last reply of each route and side is kept, so that going
 * between views is instant.
 * @template {keyof Routes} Route
 * @param {Route} route
 * @param {Routes[Route]["query"]} query
 */
export function recall(route, query) {
  const slot = route + ("side" in query ? query.side : "");
  const question = JSON.stringify(query);
  if (captureChange || lastReplies.get(slot)?.question !== question) {
    lastReplies.set(slot, { question, reply: ask(route, query) });
  }
  return /** @type {Promise<Routes[Route]["reply"]>} */ (lastReplies.get(slot)?.reply);
}

/**
 * A function that starts `work`, or if that is running has it run once more afterwards.
 * So a drag never queues up requests, however slow the connection. It settles when all is done.
 * @param {() => Promise<void>} work
 */
export function oneAtATime(work) {
  /** @type {Promise<void> | null} */
  let running = null;
  let isDue = false;
  const run = async () => {
    try {
      // Work that changes the state may ask for itself again before its first `await`.
      await null;
      while (isDue) {
        isDue = false;
        await work();
      }
    } finally {
      running = null;
    }
  };
  return () => {
    isDue = true;
    running ??= run();
    return running;
  };
}
