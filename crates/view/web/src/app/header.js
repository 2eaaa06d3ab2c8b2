import { isExported, recall } from "../server/ask.js";
import { button, buttonGroup } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { fileName } from "../ui/format.js";
import { dispatchNames, SIDES, toDispatch } from "./dispatches.js";
import { helpSheet } from "./help.js";
import { keyHint, onKeys } from "./keys.js";
import { link, update } from "./state.js";
import { toggleTheme } from "./theme.js";

/** @import { Capture, SideName } from "../api.js" */
/** @import { Subject } from "./dispatches.js" */

const TITLES = { overview: "Overview", trace: "Trace", gpu: "GPU", diff: "Diff" };

/** @typedef {keyof typeof TITLES} View */

/** The bar at the top: the views, the captures and the dispatches. */
export class Header {
  /** @type {HTMLSelectElement} */
  #picker = el("select", {
    "aria-label": "Dispatch",
    hidden: true,
    onchange: () => update(toDispatch(this.#picker.value)),
  });
  /** @type {Subject | null} */
  #subject = null;
  #tabs;
  #sides;

  /** @param {string[]} paths */
  constructor(paths) {
    const isDiff = paths.length > 1;
    const views = /** @type {View[]} */ (Object.keys(TITLES)).filter(
      (view) => isDiff || view !== "diff",
    );
    this.#tabs = new Map(views.map((view) => [view, link({ view }, TITLES[view])]));
    this.#sides = SIDES.map((side, index) => {
      const path = paths[index] ?? "";
      return button(`${side.toUpperCase()} · ${fileName(path)}`, path, () => this.#goToSide(side));
    });
    const [path = ""] = paths;
    const name = el(
      "span",
      { class: "faint clipped", title: path },
      isExported && "Exported from ",
      fileName(path),
    );
    const help = helpSheet();
    const showHelp = () => help.showModal();
    this.node = el(
      "header",
      "top",
      el("span", "brand", el("span", "logo"), "Wavesight"),
      el("nav", { "aria-label": "Views" }, [...this.#tabs.values()]),
      el("div", "choices", isDiff ? buttonGroup("Capture", this.#sides) : name, this.#picker),
      button("Theme", keyHint("theme"), toggleTheme),
      button("Help", "Keys and colours (?)", showHelp),
      help,
    );
    const goTo = Object.fromEntries(views.map((view) => [view, () => update({ view })]));
    onKeys({ ...goTo, theme: toggleTheme, help: showHelp });
  }

  /** @param {View} current @param {SideName} side */
  showView(current, side) {
    for (const [view, tab] of this.#tabs) tab.ariaCurrent = view === current ? "page" : null;
    for (const [index, node] of this.#sides.entries()) {
      Object.assign(node, {
        ariaPressed: String(SIDES[index] === side),
        hidden: current === "diff",
      });
    }
  }

  /** @param {Subject | null} subject */
  showDispatch(subject) {
    if (subject && subject.capture !== this.#subject?.capture)
      fill(this.#picker, dispatchOptions(subject.capture));
    this.#subject = subject;
    Object.assign(this.#picker, { hidden: !subject, selectedIndex: subject?.of.dispatch ?? -1 });
    document.title = subject ? `${subject.entry.label} · Wavesight` : "Wavesight";
  }

  /** Goes to the dispatch there that is compared with the one shown. @param {SideName} side */
  async #goToSide(side) {
    const { side: from = "a", dispatch = -1 } = this.#subject?.of ?? {};
    if (this.#subject && side === from) return;
    const [{ pairs }, capture] = await Promise.all([
      recall("diff", {}),
      recall("capture", { side }),
    ]);
    const pair = pairs.find((pair) => pair[from].includes(dispatch));
    update({ capture: side, ...toDispatch(pair && dispatchNames(capture)[pair[side][0] ?? 0]) });
  }
}

/** @param {Capture} capture */
function dispatchOptions(capture) {
  const names = dispatchNames(capture);
  return capture.dispatches.map(({ label, waves }, index) => {
    const text = `Dispatch ${names[index]} · ${label}`;
    return el("option", { value: names[index] }, text, !waves && " (no instructions)");
  });
}
