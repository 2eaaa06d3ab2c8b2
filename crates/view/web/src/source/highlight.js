// Just enough colour to read C++ and Python by. It goes line by line, so it
// may misread a long comment.

import { el } from "../ui/dom.js";

const KEYWORDS = [
  "auto bool break case class const constexpr continue def do double elif else float for if import in",
  "inline int lambda namespace return static struct switch template typename unsigned using void while with",
].flatMap((words) => words.split(" "));

/** @param {string} comment */
const tokens = (comment) =>
  new RegExp(
    `(?<comment>${comment})|(?<literal>"(?:[^"\\\\]|\\\\.)*"|\\b\\d[\\w.]*)|(?<keyword>\\b(?:${KEYWORDS.join("|")})\\b)`,
    "g",
  );

const PYTHON = tokens("#.*");
const OTHERS = tokens("//.*|/\\*.*?(?:\\*/|$)");
/** Generated code has lines of megabytes, which nobody reads to the end. */
const LONGEST_LINE = 1000;

/** @param {string} line @param {string} file */
export function highlighted(line, file) {
  const text = line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}…` : line;
  /** @type {(string | HTMLElement)[]} */
  const parts = [];
  let done = 0;
  for (const match of text.matchAll(file.endsWith(".py") ? PYTHON : OTHERS)) {
    const [kind = ""] = Object.entries(match.groups ?? {}).find(([, token]) => token) ?? [];
    parts.push(text.slice(done, match.index), el("span", kind, match[0]));
    done = match.index + match[0].length;
  }
  return [...parts, text.slice(done)];
}
