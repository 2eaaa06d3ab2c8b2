import { el } from "../ui/dom.js";

/** @import { Capture, Diagnostic, Health, HealthSheet } from "../api.js" */

/** @param {Diagnostic} diagnostic */
const diagnosticItem = ({ severity, file, message, remedy }) =>
  el(
    "li",
    "",
    el("p", "", el("b", severity === "problem" ? "bad" : "", `${severity}: `), message),
    el("p", "advice", remedy),
    el("code", "faint", file),
  );

/** What `wavesight check` says. @param {Health} health @param {HealthSheet} sheet */
export function healthBox({ sound, findings }, { verdict, summary, tally, is_unfolded }) {
  const head = [
    el("b", verdict.tone, sound ? "✓ " : "⚠ ", verdict.text),
    el("span", "faint", summary),
  ];
  const props = { class: "card health", "aria-label": "Health" };
  if (!findings.length) return el("section", props, el("p", "verdict", head));
  const toggle = el("summary", "verdict", head, el("span", "toggle", tally));
  const list = el("ul", "", findings.map(diagnosticItem));
  return el("section", props, el("details", { open: is_unfolded }, toggle, list));
}

/** @param {Capture} capture @param {string} [title] */
export const emptyCapture = (
  { health, verdict },
  title = "There is nothing to show in this capture",
) => el("div", "sheet empty", el("h2", "", title), healthBox(health, verdict));
