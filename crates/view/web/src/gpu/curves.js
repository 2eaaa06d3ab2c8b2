// What is known of the GPU over time: occupancy, wave states, counters, and formulas of those.

import { amount, significant } from "../ui/format.js";
import { meanIn, sum } from "../ui/numbers.js";

/** @import { Fill, Gpu } from "../api.js" */
/** @import { Hue } from "../ui/kinds.js" */
/** @import { Formula } from "./formula.js" */

/**
 * @typedef {object} Curve
 * @property {string} name
 * @property {number[]} values In equal columns of the reply's span. NaN stands for no value.
 * @property {(value: number) => string} format
 * @property {Hue} hue
 * @property {string | null} doubt Why it may be wrong.
 * @property {string} [meaning]
 * @property {Curve[]} [layers] The parts that it is the sum of, from the bottom up.
 */

/** @type {Fill[]} */
export const STATES = ["issuing", "stalled", "waiting", "idle"];

/** @type {Record<string, Hue>} */
const UNIT_HUES = {
  MFMA: "matrix",
  VALU: "valu",
  LDS: "lds",
  VMEM: "vmem",
  FLAT: "vmem",
  SCA: "salu",
};

/** @param {Gpu} gpu @returns {Curve} */
const occupancyCurve = ({ occupancy }) => ({
  name: "Waves per SIMD",
  meaning:
    "over the SIMDs that ran any, as far as their trace goes. The toolbar's mean leaves out a SIMD while it is empty",
  values: occupancy.map((waves) => waves ?? Number.NaN),
  format: amount,
  hue: "salu",
  doubt: null,
});

/** @param {Gpu} gpu @returns {Curve[]} */
function stateCurves({ states }) {
  if (!states) return [];
  /** @type {Pick<Curve, "format" | "hue" | "doubt">} */
  const look = { format: amount, hue: "salu", doubt: null };
  const layers = STATES.map((name) => ({ ...look, name, values: states[name] }));
  const values = states.idle.map((_, at) => sum(layers.map(({ values }) => values[at] ?? 0)));
  const meaning = "how many of the waves with instructions issue, stall, wait and idle";
  return [{ ...look, name: "Wave states", meaning, values, layers }];
}

/**
 * Utilisations come first, as they say more than the counts behind them.
 * @param {Gpu} gpu
 * @returns {Curve[]}
 */
const counterCurves = ({ counters }) =>
  counters
    .toSorted((one, other) => Number(other.is_utilisation) - Number(one.is_utilisation))
    .map(({ name, is_utilisation, unit, doubt, values }) => ({
      name,
      values: is_utilisation ? values.map((share) => 100 * share) : values,
      format: (value) => amount(value) + (is_utilisation ? "% busy" : unit),
      hue: (is_utilisation && UNIT_HUES[name]) || "other",
      doubt,
    }));

/** A stacked curve's layers, or else the curve. @param {Curve} curve */
export const partsOf = (curve) => curve.layers ?? [curve];

/**
 * Formulas come before the counters, so that a new one is on screen.
 * @param {Gpu} gpu
 * @param {Formula[]} formulas
 * @returns {Curve[]}
 */
export function curvesOf(gpu, formulas) {
  const [waves, counters] = [[occupancyCurve(gpu), ...stateCurves(gpu)], counterCurves(gpu)];
  const known = new Map([...waves, ...counters].flatMap(partsOf).map((one) => [one.name, one]));

  const computed = formulas.map(({ name, evaluate, uses }) => {
    /** @param {string} used */
    const valuesOf = (used) => known.get(used)?.values ?? [];
    // Every name must stand for the same cycles, so the coarsest sets the columns.
    const length = Math.min(gpu.occupancy.length, ...uses.map((used) => valuesOf(used).length));
    const values = Array.from({ length }, (_, column) => {
      const value = evaluate((used) => meanIn(valuesOf(used), column, length));
      // Adding 0 turns -0 into 0.
      return Number.isFinite(value) ? value + 0 : Number.NaN;
    });
    const doubtful = uses.find((used) => known.get(used)?.doubt);
    const doubt = doubtful ? `it uses ${doubtful}` : null;
    /** @type {Curve} */
    const curve = { name, values, format: significant, hue: "barrier", doubt };
    if (!known.has(name)) known.set(name, curve);
    return curve;
  });
  return [...waves, ...computed, ...counters];
}

/** The names that a formula may use. @param {Gpu} gpu */
export const namesIn = (gpu) =>
  curvesOf(gpu, [])
    .flatMap(partsOf)
    .map(({ name }) => name);
