import { keyHint, onKeys } from "../app/keys.js";
import { state, update, watch } from "../app/state.js";
import { el } from "./dom.js";

/** @import { State } from "../app/url.js" */
/** @import { Child } from "./dom.js" */

/**
 * @param {Child} text
 * @param {string} title
 * @param {() => void} onclick
 */
export const button = (text, title, onclick) =>
  el("button", { type: "button", title, onclick }, text);

/** @param {string} label @param {...Child} buttons */
export const buttonGroup = (label, ...buttons) =>
  el("div", { class: "segmented", role: "group", "aria-label": label }, ...buttons);

/**
 * Buttons that choose the value of one key of the state.
 * @template {keyof State} Key
 * @param {Key} key
 * @param {[value: State[Key], text: string, title: string][]} choices
 * @param {AbortSignal} signal
 */
export function chooser(key, choices, signal) {
  const buttons = choices.map(([value, text, title]) => {
    const node = button(text, title, () => update({ [key]: value }));
    watch([key], () => node.setAttribute("aria-pressed", String(state[key] === value)), signal);
    return node;
  });
  return buttonGroup(key, buttons);
}

/**
 * What stands in for content that there is none of.
 * @param {string} title
 * @param {...Child} text
 */
export const notice = (title, ...text) =>
  el("div", "notice", el("h2", "", title), el("p", "", ...text));

/**
 * A field that shows one text of the state, and that `/` leads to.
 * @param {"search" | "diff_search" | "sweep_search"} key
 * @param {string} label
 * @param {AbortSignal} signal
 */
export function searchField(key, label, signal) {
  /** @type {HTMLInputElement} */
  const field = el("input", {
    type: "search",
    placeholder: "Search  /",
    "aria-label": label,
    title: keyHint("search"),
    spellcheck: "false",
    oninput: () => update({ [key]: field.value }),
  });
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    update({ [key]: "" });
    field.blur();
  });
  watch([key], () => Object.assign(field, { value: state[key] }), signal);
  const search = () => {
    field.focus();
    field.select();
  };
  onKeys({ search }, signal);
  return field;
}
