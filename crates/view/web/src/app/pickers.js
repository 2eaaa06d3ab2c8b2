// A picker takes the keys while it has the focus, so it gives that up once a choice is made.

/** Whether the last key chose an option of a closed picker, as letters and arrows do. */
let isTyping = false;

/** Applies to every picker of the page. */
export function releasePickers() {
  addEventListener("pointerdown", () => {
    isTyping = false;
  });
  addEventListener("keydown", ({ target, key, altKey }) => {
    if (!(target instanceof HTMLSelectElement)) return;
    isTyping = key !== " " && key !== "Enter" && !altKey;
    if (key === "Escape") target.blur();
  });
  addEventListener("change", ({ target }) => {
    if (target instanceof HTMLSelectElement && !isTyping) target.blur();
  });
}
