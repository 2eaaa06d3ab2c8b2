// The field in which the user types formulas, and what is wrong with them.

import { state, update, watch } from "../app/state.js";
import { el, fill } from "../ui/dom.js";
import { FormulaError, parseFormulas, spelled } from "./formula.js";

/** @import { Formula } from "./formula.js" */

/**
 * @param {string[]} names Those that a formula may use.
 * @param {(formulas: Formula[]) => void} show Gets none while the text has an error.
 * @param {AbortSignal} signal
 */
export function formulaField(names, show, signal) {
  const input = el("input", {
    class: "formula",
    "aria-label": "Formula",
    placeholder: "Add a curve: name = formula; …",
    title: `Use + - * / ( ), min, max, abs and ${names.map(spelled).join(", ")}`,
    spellcheck: "false",
  });
  const accept = () => update({ gpu_formula: input.value.trim() });
  input.addEventListener("change", accept);
  input.addEventListener("keydown", ({ key }) => {
    if (key === "Enter") accept();
    if (key !== "Escape") return;
    input.value = state.gpu_formula;
    input.blur();
  });
  const complaint = el("output", { class: "formula-error bad", "aria-label": "Error" });
  const apply = () => {
    input.value = state.gpu_formula;
    let [formulas, message] = [/** @type {Formula[]} */ ([]), ""];
    try {
      formulas = parseFormulas(state.gpu_formula, names);
    } catch (error) {
      if (!(error instanceof FormulaError)) throw error;
      message = error.message;
    }
    input.ariaInvalid = String(message !== "");
    fill(complaint, message).hidden = !message;
    show(formulas);
  };
  watch(["gpu_formula"], apply, signal);
  return { input, complaint };
}
