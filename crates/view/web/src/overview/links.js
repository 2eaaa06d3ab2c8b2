import { link, NO_SELECTION } from "../app/state.js";
import { el } from "../ui/dom.js";
import { hex } from "../ui/format.js";

/** @import { Address } from "../results.js" */
/** @import { Child } from "../ui/dom.js" */
/** @import { State } from "../app/url.js" */

/**
 * A link to the three panes with nothing selected but `selection`.
 * @param {Partial<State>} selection
 * @param {...Child} children
 */
export const traceLink = (selection, ...children) =>
  link({ ...NO_SELECTION, view: "trace", ...selection }, ...children);

/** @param {Address} place @param {Child} [text] */
export const placeLink = ({ code_object, address }, text = el("code", "", hex(address))) =>
  traceLink({ instruction: { code_object, address } }, text);

/** An instruction's text as a link to it. @param {Address & { instruction: string }} spot */
export const spotLink = (spot) =>
  placeLink(spot, el("code", { title: spot.instruction }, spot.instruction));
