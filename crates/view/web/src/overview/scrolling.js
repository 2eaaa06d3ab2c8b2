// Lets the keys that scroll a page work on a sheet that does not have the focus.

const SCROLL_KEYS = ["ArrowUp", "ArrowDown", "PageUp", "PageDown", "Home", "End", " "];

/**
 * The browser scrolls what holds the focus, so such a key first moves the focus into `sheet`.
 * @param {HTMLElement} sheet
 * @param {AbortSignal} signal
 */
export function scrollByKeys(sheet, signal) {
  sheet.tabIndex = -1;
  /** @param {KeyboardEvent} event */
  const takeFocus = ({ key, target }) => {
    if (!SCROLL_KEYS.includes(key) || !(target instanceof Element)) return;
    const users = key === " " ? "input, select, dialog, button" : "input, select, dialog";
    if (!sheet.contains(target) && !target.closest(users)) sheet.focus({ preventScroll: true });
  };
  addEventListener("keydown", takeFocus, { signal });
  return sheet;
}
