import { el } from "../ui/dom.js";
import { count, whole } from "../ui/format.js";

/** @import { Diagnostic, Health, WaveCounts } from "../results.js" */

const OPEN_FINDINGS = 3;

/** The waves that have instructions but are not complete, by cause. @param {WaveCounts} waves */
export function leftOut(waves) {
  const causes = {
    "cut short": waves.cut,
    "with lost data": waves.lost_data,
    "not matched to code": waves.unplaced,
    "without a file": waves.unread,
  };
  return Object.entries(causes).flatMap(([cause, many]) => (many ? `${whole(many)} ${cause}` : []));
}

/** @param {Health} health */
function summary({
  traces,
  waves_by_status: waves,
  instructions,
  unplaced_instructions: unplaced,
}) {
  const placed = unplaced
    ? `${whole(unplaced)} of ${count(instructions, "instruction")} not placed`
    : "every instruction placed";
  const parts = [
    count(traces, "trace"),
    count(waves.complete, "complete wave"),
    ...leftOut(waves),
    waves.no_instructions && `${count(waves.no_instructions, "wave")} without instructions`,
    instructions && placed,
  ];
  return parts.filter(Boolean).join(", ");
}

/** @param {Diagnostic} finding */
const findingItem = ({ severity, file, message, remedy }) =>
  el(
    "li",
    "",
    el("p", "", el("b", severity === "problem" ? "bad" : "", `${severity}: `), message),
    el("p", "advice", remedy),
    el("code", "faint", file),
  );

/**
 * What `wavesight check` says; unfolded if there are a few problems.
 * @param {Health} health
 * @param {string} [name]
 */
export function healthBox(health, name = "The capture") {
  const { sound, instructions, findings } = health;
  const fault = instructions ? "has problems" : "has no instructions";
  const verdict = [
    el("b", sound ? "good" : "bad", sound ? `✓ ${name} is sound` : `⚠ ${name} ${fault}`),
    el("span", "faint", summary(health)),
  ];
  const props = { class: "card health", "aria-label": "Health" };
  if (!findings.length) return el("section", props, el("p", "verdict", verdict));
  const open = !sound && (findings.length <= OPEN_FINDINGS || !instructions);
  const toggle = el("span", "toggle", count(findings.length, sound ? "note" : "finding"));
  const list = el("ul", "", findings.map(findingItem));
  return el(
    "section",
    props,
    el("details", { open }, el("summary", "verdict", verdict, toggle), list),
  );
}

/** @param {Health} health @param {string} [title] */
export const emptyCapture = (health, title = "There is nothing to show in this capture") =>
  el("div", "sheet empty", el("h2", "", title), healthBox(health));
