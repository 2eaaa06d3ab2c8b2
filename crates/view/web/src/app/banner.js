import { el } from "../ui/dom.js";

const node = el("div", "banners");
document.body.append(node);

/**
 * Shows a message over the page until it is dismissed or removed.
 * @param {string} text
 */
export function showBanner(text) {
  for (const other of node.children) if (other.firstChild?.textContent === text) other.remove();
  const props = { type: "button", "aria-label": "Dismiss", onclick: () => banner.remove() };
  /** @type {HTMLElement} */
  const banner = el("div", { role: "alert" }, el("span", "", text), el("button", props, "×"));
  node.append(banner);
  return banner;
}

/**
 * Says why something that the user asked for did not happen, for a few seconds.
 * @param {string} text
 */
export function showHint(text) {
  const banner = showBanner(text);
  banner.className = "hint";
  banner.addEventListener("animationend", () => banner.remove());
}
