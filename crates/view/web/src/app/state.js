// The one state that every pane shows, kept in step with the URL.

import { el } from "../ui/dom.js";
import { readState, writeState } from "./url.js";

/** @import { State } from "./url.js" */
/** @import { Child } from "../ui/dom.js" */

/** Browsers refuse to rewrite the URL at every frame of a drag. */
const URL_DELAY_MS = 150;

/** @type {(keyof State)[]} */
const PAGE_KEYS = ["view", "capture", "dispatch"];

/** Marks the entries of the history that the page has been at. */
const VISITED = "visited";

const changes = new EventTarget();
let urlTimer = 0;

/** @type {State} */
export const state = readState(location.hash);

/** What belongs to one dispatch, and means nothing in another. @type {Partial<State>} */
export const NO_SELECTION = {
  instruction: null,
  line: null,
  load: null,
  wave: null,
  at: null,
  cycles: null,
  span: null,
  only_wave: null,
  gpu_cycles: null,
  gpu_span: null,
  in_a: null,
  in_b: null,
};

/**
 * Changes the state. Going to another page makes an entry in the history.
 * @param {Partial<State>} patch
 */
export function update(patch) {
  const next = { ...state, ...patch };
  const isAnotherPage = PAGE_KEYS.some((key) => next[key] !== state[key]);
  if (isAnotherPage) keepPlace();

  clearTimeout(urlTimer);
  urlTimer = setTimeout(saveUrl, URL_DELAY_MS);
  become(next);
  if (isAnotherPage) saveUrl();
}

/** Has Back lead to the present view. It comes before a jump. */
export function keepPlace() {
  saveUrl();
  history.pushState(VISITED, "");
}

function saveUrl() {
  history.replaceState(VISITED, "", writeState(state));
}

/** @param {State} next */
function become(next) {
  Object.assign(state, next);
  changes.dispatchEvent(new Event("change"));
}

history.replaceState(VISITED, "");
addEventListener("popstate", (event) => {
  clearTimeout(urlTimer);
  const next = readState(location.hash);
  // A link may choose the theme, but going back is not meant to.
  become(event.state === VISITED ? { ...next, theme: state.theme } : next);
  saveUrl();
});

/**
 * Calls `react` now, and whenever one of `keys` changes until `signal` aborts.
 * @param {(keyof State)[]} keys
 * @param {() => void} react
 * @param {AbortSignal} [signal]
 */
export function watch(keys, react, signal) {
  let seen = "";
  const check = () => {
    const now = JSON.stringify(keys.map((key) => state[key]));
    if (now === seen) return;
    seen = now;
    react();
  };
  changes.addEventListener("change", check, { signal });
  check();
}

/**
 * A link to the present view with `patch` applied.
 * @param {Partial<State> | (() => Partial<State>)} patch
 * @param {...Child} children
 */
export function link(patch, ...children) {
  const aim = () => {
    anchor.href = writeState({ ...state, ...(typeof patch === "function" ? patch() : patch) });
  };
  // The state moves on after a link is made, so it is aimed again before it can be used.
  const anchor = el("a", { onpointerdown: aim, onfocus: aim, onclick: aim }, ...children);
  aim();
  return anchor;
}
