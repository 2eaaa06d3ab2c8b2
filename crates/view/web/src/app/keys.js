// Every key of the viewer, in one table for the handlers and the help sheet.

/** Each action's key, as `KeyboardEvent.key` names it, and what it does. */
export const KEYS = /** @type {const} */ ({
  overview: ["1", "Overview"],
  trace: ["2", "Trace"],
  gpu: ["3", "GPU"],
  diff: ["4", "Diff"],
  sweep: ["5", "All dispatches"],
  theme: ["L", "Light or dark"],
  help: ["?", "This sheet"],
  zoomIn: ["W", "Zoom in"],
  zoomOut: ["S", "Zoom out"],
  panLeft: ["A", "Pan left"],
  panRight: ["D", "Pan right"],
  fit: ["0", "Show everything"],
  focus: ["F", "Zoom to the span or the selection"],
  nextIteration: ["N", "Next iteration"],
  previousIteration: ["P", "Previous iteration"],
  typicalIteration: ["T", "Typical iteration"],
  nextStep: [".", "Next instruction of the wave"],
  previousStep: [",", "Previous instruction of the wave"],
  nextExecution: ["]", "Next execution of the instruction"],
  previousExecution: ["[", "Previous execution of the instruction"],
  waveBelow: ["J", "Wave below"],
  waveAbove: ["K", "Wave above"],
  rows: ["U", "Rows by wave or by unit"],
  measure: ["M", "Measure what is on screen"],
  clear: ["Escape", "Clear the span, then the selection"],
  rowAbove: ["ArrowUp", "Row above"],
  rowBelow: ["ArrowDown", "Row below"],
  earlier: ["ArrowLeft", "Earlier cycle or wave"],
  later: ["ArrowRight", "Later cycle or wave"],
  open: ["Enter", "Open the wave at the cursor"],
  search: ["/", "Search; Enter goes to the next match"],
  hottest: ["H", "Next costliest instruction, at its longest"],
  awaited: ["G", "Go to the load that this wait waited for"],
});

/** @typedef {keyof typeof KEYS} Action */

/**
 * Whether `event` is the key of `action`, and not meant for a field, a dialog or the browser.
 * @param {KeyboardEvent} event
 * @param {Action} action
 */
export function isKey(event, action) {
  const isTaken = event.target instanceof Element && event.target.closest("input, select, dialog");
  if (isTaken || event.ctrlKey || event.metaKey || event.altKey) return false;
  return KEYS[action][0].toLowerCase() === event.key.toLowerCase();
}

/**
 * @param {Partial<Record<Action, (event: KeyboardEvent) => void>>} handlers
 * @param {AbortSignal} [signal]
 */
export function onKeys(handlers, signal) {
  const actions = /** @type {Action[]} */ (Object.keys(handlers));
  /** @param {KeyboardEvent} event */
  const handle = (event) => {
    const action = actions.find((action) => isKey(event, action));
    if (!action) return;
    event.preventDefault();
    handlers[action]?.(event);
  };
  addEventListener("keydown", handle, { signal });
}

/** A control's tooltip. @param {Action} action */
export const keyHint = (action) => `${KEYS[action][1]} (${KEYS[action][0]})`;
