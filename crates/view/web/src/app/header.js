import { isExported, recall } from "../server/ask.js";
import { button, buttonGroup } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { fileName, shortName } from "../ui/format.js";
import { dispatchNames, toDispatch } from "./dispatches.js";
import { helpSheet } from "./help.js";
import { keyHint, onKeys } from "./keys.js";
import { link, update } from "./state.js";
import { toggleTheme } from "./theme.js";

/** @import { Side } from "../api.js" */
/** @import { Subject } from "./dispatches.js" */

const TITLES = { overview: "Overview", trace: "Trace", gpu: "GPU", diff: "Diff" };

/** @typedef {keyof typeof TITLES} View */

/** The bar at the top: the views, the captures and the dispatches. */
export class Header {
  #tabs = el("nav", { "aria-label": "Views" });
  #choices = el("div", "choices");
  #paths;
  /** @type {View[]} */
  #views;

  /** @param {string[]} paths */
  constructor(paths) {
    this.#paths = paths;
    this.#views =
      paths.length > 1 ? ["overview", "trace", "gpu", "diff"] : ["overview", "trace", "gpu"];
    const help = helpSheet();
    const showHelp = () => help.showModal();
    this.node = el(
      "header",
      "top",
      el("span", "brand", el("span", "logo"), "Wavesight"),
      this.#tabs,
      this.#choices,
      button("Theme", keyHint("theme"), toggleTheme),
      button("Help", "Keys and colours (?)", showHelp),
      help,
    );
    const goTo = Object.fromEntries(this.#views.map((view) => [view, () => update({ view })]));
    onKeys({ ...goTo, theme: toggleTheme, help: showHelp });
  }

  /** @param {View} current */
  showView(current) {
    const tabs = this.#views.map((view) =>
      Object.assign(link({ view }, TITLES[view]), {
        ariaCurrent: view === current ? "page" : null,
      }),
    );
    fill(this.#tabs, tabs);
  }

  /** @param {View} view @param {Side} side @param {Subject | null} subject */
  showChoices(view, side, subject) {
    const path = this.#paths[side === "b" ? 1 : 0] ?? "";
    document.title = `${subject ? shortName(subject.entry.kernel, 60) : fileName(path)} · Wavesight`;
    const name = el(
      "span",
      { class: "faint clipped", title: path },
      isExported && "Exported from ",
      fileName(path),
    );
    const captures = this.#paths.length > 1 ? view !== "diff" && this.#sides(side, subject) : name;
    fill(this.#choices, captures, subject && dispatchPicker(subject));
  }

  /** @param {Side} current @param {Subject | null} subject */
  #sides(current, subject) {
    const buttons = /** @type {Side[]} */ (["a", "b"]).map((side, index) => {
      const path = this.#paths[index] ?? "";
      const choose = async () => {
        const { pairs } = await recall("diff", {});
        const pair = pairs.find((pair) => pair[current] === subject?.of.dispatch);
        const names = dispatchNames(await recall("capture", { side }));
        if (side !== current) update({ capture: side, ...toDispatch(pair && names[pair[side]]) });
      };
      const node = button(`${side.toUpperCase()} · ${fileName(path)}`, path, choose);
      return Object.assign(node, { ariaPressed: String(side === current) });
    });
    return buttonGroup("Capture", buttons);
  }
}

/** @param {Subject} subject */
function dispatchPicker({ capture, of }) {
  const names = dispatchNames(capture);
  const options = capture.dispatches.map(({ kernel, waves }, index) => {
    const text = `Dispatch ${names[index]} · ${shortName(kernel, 60)}${waves ? "" : " (no instructions)"}`;
    return el("option", { value: names[index], selected: index === of.dispatch }, text);
  });
  const onchange = () => update(toDispatch(picker.value));
  /** @type {HTMLSelectElement} */
  const picker = el("select", { "aria-label": "Dispatch", onchange }, options);
  return picker;
}
