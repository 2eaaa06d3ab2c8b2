import { intoDiff, outOfDiff, toSide } from "../diff/selection.js";
import { isExported } from "../server/ask.js";
import { leftOut } from "../server/exported.js";
import { button, buttonGroup } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { dispatchNames, folderOf, SIDES, toDispatch } from "./dispatches.js";
import { helpSheet } from "./help.js";
import { keyHint, onKeys } from "./keys.js";
import { hasTwoCaptures, labels, paths } from "./opened.js";
import { sideName, sideOf } from "./sides.js";
import { link, state, update, watch } from "./state.js";
import { toggleTheme } from "./theme.js";
import { ALL_VIEWS, chosenView, TITLES, viewsOf } from "./views.js";

/** @import { Capture, SideName } from "../api.js" */
/** @import { Pair } from "../diff/pair.js" */
/** @import { Subject } from "./dispatches.js" */
/** @import { State } from "./url.js" */
/** @import { View } from "./views.js" */

/** The bar at the top: the views, the captures and the dispatches. */
export class Header {
  /** @type {HTMLSelectElement} */
  #picker = el("select", {
    "aria-label": "Dispatch",
    onchange: () => update(toDispatch(this.#picker.value)),
  });
  /** @type {Subject | null} */
  #subject = null;
  /** The pair, while the diff shows one. @type {Pair | null} */
  #pair = null;
  #tabs = new Map(ALL_VIEWS.map((view) => [view, link(() => this.#toView(view), TITLES[view])]));
  #sides = new Map(SIDES.map((side) => [side, button("", "", () => this.#goToSide(side))]));
  #switch = buttonGroup("Capture", [...this.#sides.values()]);
  #name = el(
    "span",
    { class: "faint clipped", title: paths[0] },
    isExported && "Exported from ",
    labels[0],
  );
  #leftOut = el("p", { class: "left-out faint", role: "note" });
  #help = el("div", "help-holder");

  constructor() {
    const bar = el(
      "header",
      "top",
      el("span", "brand", el("span", "logo"), "Wavesight"),
      el("nav", { "aria-label": "Views" }, [...this.#tabs.values()]),
      el("div", "choices", this.#name, this.#switch, this.#picker),
      button("Theme", keyHint("theme"), toggleTheme),
      button("Help", "Keys and colours (?)", () => this.#showHelp()),
    );
    this.nodes = [bar, this.#leftOut, this.#help];
    const goTo = Object.fromEntries(ALL_VIEWS.map((view) => [view, () => this.#goToView(view)]));
    onKeys({ ...goTo, theme: toggleTheme, help: () => this.#showHelp() });
    watch(["view", "capture", "dispatch", "pair_a", "pair_b"], () => this.#refresh());
  }

  /** @param {Subject | null} subject @param {Pair | null} pair */
  show(subject, pair) {
    if (subject && subject.capture.dispatches !== this.#capture?.dispatches)
      fill(this.#picker, dispatchOptions(subject.capture));
    [this.#subject, this.#pair] = [subject, pair];
    this.#picker.selectedIndex = subject?.of.dispatch ?? -1;
    this.#picker.title = this.#picker.selectedOptions[0]?.text ?? "";
    document.title = subject ? `${subject.entry.label} · Wavesight` : "Wavesight";
    this.#refresh();
  }

  get #capture() {
    return this.#subject?.capture ?? null;
  }

  /** The dispatch that is shown, or is about to be. */
  get #dispatch() {
    return state.dispatch || (this.#subject?.name ?? "");
  }

  #refresh() {
    const [views, current] = [viewsOf(this.#capture), chosenView(this.#capture)];
    for (const [view, tab] of this.#tabs) {
      tab.hidden = !views.includes(view);
      tab.ariaCurrent = view === current ? "page" : null;
    }
    for (const [side, node] of this.#sides) {
      const { label, title } = sideName(side, this.#capture);
      const ariaPressed = String(views.includes("diff") && side === sideOf(this.#dispatch));
      // A long name loses its start, which the two sides tend to share.
      const [letter, name] = [
        label.slice(0, 4),
        el("span", "clipped-start", el("bdi", "", label.slice(4))),
      ];
      Object.assign(fill(node, letter, name), { title, ariaLabel: label, ariaPressed });
    }
    const showsSeveral = current === "sweep" || (current === "diff" && !hasTwoCaptures);
    this.#picker.hidden = !this.#subject || showsSeveral;
    this.#switch.hidden =
      !views.includes("diff") || current === "diff" || (showsSeveral && !hasTwoCaptures);
    this.#name.hidden = hasTwoCaptures || !this.#switch.hidden;
    fill(this.#leftOut, current !== "diff" && leftOut());
  }

  #showHelp() {
    const sheet = helpSheet(viewsOf(this.#capture));
    fill(this.#help, sheet);
    sheet.showModal();
  }

  /** The selection goes along. @param {View} view @returns {Partial<State>} */
  #toView(view) {
    const isInDiff = chosenView(this.#capture) === "diff";
    if (view === "diff") return { ...(!isInDiff && intoDiff(this.#dispatch)), view };
    return { ...(isInDiff && this.#pair && outOfDiff(this.#dispatch, this.#pair)), view };
  }

  /** @param {View} view */
  #goToView(view) {
    if (viewsOf(this.#capture).includes(view)) update(this.#toView(view));
  }

  /** @param {SideName} side */
  async #goToSide(side) {
    if (!this.#subject) update({ capture: side, ...toDispatch() });
    else if (side !== sideOf(this.#dispatch)) update(await toSide(side, this.#subject));
  }
}

/** Each starts with its folder, by which typing finds it. @param {Capture} capture */
function dispatchOptions(capture) {
  const names = dispatchNames(capture);
  return capture.dispatches.map((entry, index) => {
    const folder = folderOf(capture, entry);
    const place = folder && `${folder.name} · ${entry.target} · `;
    const text = `Dispatch ${names[index]} · ${entry.label}`;
    return el("option", { value: names[index] }, place, text, !entry.waves && " (no instructions)");
  });
}
