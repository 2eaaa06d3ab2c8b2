// Builds elements. Strings only ever become text nodes, so nothing from a capture can be markup.

import { clamp } from "./numbers.js";

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | readonly (Leaf | readonly Leaf[])[]} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | (() => void)>} Props */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Props} props The classes; or attributes, `on…` listeners and `--…` CSS variables.
 * @param {...Child} children
 */
export function el(tag, props, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(
    typeof props === "string" ? { class: props } : props,
  )) {
    if (value === undefined || value === null || value === false || value === "") continue;
    if (typeof value === "function") node.addEventListener(name.slice("on".length), value);
    else if (name.startsWith("--")) node.style.setProperty(name, String(value));
    else node.setAttribute(name, value === true ? "" : String(value));
  }
  return fill(node, ...children);
}

/**
 * Replaces the children of `node`, leaving out those that are false or missing.
 * @template {Element} Parent
 * @param {Parent} node
 * @param {...Child} children
 */
export function fill(node, ...children) {
  const fragment = new DocumentFragment();
  for (const child of children.flat(2)) {
    if (child instanceof Node) fragment.append(child);
    else if (child || child === 0) fragment.append(String(child));
  }
  node.replaceChildren(fragment);
  return node;
}

/**
 * Calls `resized` whenever `node` changes size, until `signal` aborts.
 * @param {Element} node
 * @param {() => void} resized
 * @param {AbortSignal} signal
 */
export function onResize(node, resized, signal) {
  const observer = new ResizeObserver(resized);
  observer.observe(node);
  signal.addEventListener("abort", () => observer.disconnect());
}

/**
 * A function that has `work` run before the next frame, once however often it is called.
 * @param {() => void} work
 */
export function oncePerFrame(work) {
  let isDue = false;
  return () => {
    if (isDue) return;
    isDue = true;
    requestAnimationFrame(() => {
      isDue = false;
      work();
    });
  };
}

/**
 * Scrolls a row into view: just enough if it is near, or else to the middle.
 * @param {Element} node
 * @param {number} top
 * @param {number} height
 * @param {number} room The height of what can be seen.
 */
export function scrollToShow(node, top, height, room) {
  const nearest = clamp(node.scrollTop, top + height - room, top);
  const isNear = Math.abs(nearest - node.scrollTop) <= height;
  node.scrollTop = isNear ? nearest : top - height * Math.floor((room / height - 1) / 2);
}
