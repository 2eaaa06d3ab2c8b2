import { showHint } from "../app/banner.js";
import { state, update, watch } from "../app/state.js";
import { ask, isExported, oneAtATime, recall } from "../server/ask.js";

/** @import { Costs, DispatchQuery } from "../api.js" */

/** Whether costs are limited to a span or a wave. An exported file has only those of the whole. */
export const isLimited = () => !isExported && (state.span !== null || state.only_wave !== null);

/** Those limits, as a query has them. */
export const limits = () =>
  isLimited() ? { ...state.span, wave: state.only_wave ?? undefined } : {};

/** @param {DispatchQuery} of */
function fetchCosts(of) {
  if (!isLimited()) return recall("costs", { ...of, measure: state.latency });
  return ask("costs", { ...of, ...limits() }).catch((error) => {
    showHint(error.message);
    update({ span: null, only_wave: null });
    return null;
  });
}

/** The costs within the state's limits. */
export class CurrentCosts {
  #changes = new EventTarget();

  /** @param {DispatchQuery} of @param {AbortSignal} signal */
  static async load(of, signal) {
    const current = new CurrentCosts(
      await recall("costs", { ...of, measure: state.latency }),
      signal,
    );
    const refresh = oneAtATime(async () => {
      const costs = await fetchCosts(of);
      if (!costs || costs === current.value) return;
      current.value = costs;
      current.isLimited = isLimited();
      current.#changes.dispatchEvent(new Event("change"));
    });
    watch(["span", "only_wave", "latency"], refresh, signal);
    return current;
  }

  /** @param {Costs} value @param {AbortSignal} signal */
  constructor(value, signal) {
    this.value = value;
    /** Whether `value` is; it follows the state when the reply comes. */
    this.isLimited = false;
    this.signal = signal;
  }

  /** Calls `react` now, and whenever the costs change. @param {() => void} react */
  watch(react) {
    this.#changes.addEventListener("change", react, { signal: this.signal });
    react();
  }

  /** `rows` from the costliest down. @param {Iterable<number>} rows */
  ranked(rows) {
    const { cycles } = this.value;
    return [...rows].sort((one, other) => (cycles[other] ?? 0) - (cycles[one] ?? 0));
  }
}
