import { el } from "../ui/dom.js";
import { mnemonic } from "../ui/format.js";

/**
 * `text`, with the first match of a search marked.
 * @param {string} text
 * @param {string} search In lower case.
 */
export function marked(text, search) {
  const start = search ? text.toLowerCase().indexOf(search) : -1;
  if (start < 0) return [text];
  const end = start + search.length;
  return [text.slice(0, start), el("mark", "", text.slice(start, end)), text.slice(end)];
}

/**
 * An instruction whose mnemonic stands out from its operands.
 * @param {string} text
 * @param {string} [search]
 */
export function instructionText(text, search = "") {
  const name = mnemonic(text);
  const isMatch = search && text.toLowerCase().includes(search);
  return isMatch ? marked(text, search) : [name, el("span", "operands", text.slice(name.length))];
}
