// Crops an exported file's timeline to the screen, and summarises it where
// steps are too thin to see.

import { KINDS } from "../names.js";
import { isWait } from "../ui/kinds.js";
import { sum } from "../ui/numbers.js";

/** @import { States, Timeline, TimelineQuery, Track } from "../api.js" */
/** @import { Step } from "../timeline/steps.js" */

/**
 * @param {Timeline} whole
 * @param {Step[][]} steps Those of each track of `whole`.
 * @param {TimelineQuery} query
 * @returns {Timeline}
 */
export function cropTimeline(whole, steps, query) {
  const { from, to, first = 0, count = Infinity, width, by } = query;
  const shown = steps.slice(first, first + count).map((all) => {
    const inSpan = all.filter(({ begin, cycles }) => begin < to && begin + cycles >= from);
    return { all, inSpan };
  });
  const isDense = shown.some(({ inSpan }) => inSpan.length > width / 2);
  const tracks = whole.tracks.slice(first, first + count).map((stored, index) => {
    const { all = [], inSpan = [] } = shown[index] ?? {};
    // The file has the iteration numbers of the main loop only.
    const track = query.loop ? { ...stored, iterations: [] } : stored;
    if (!isDense) return withSteps(track, all, inSpan, from);
    const states = summarise(inSpan, track, query);
    const busy = states.issuing.map((share) => Math.min(share, 100));
    return { ...track, steps: null, arrows: [], ...(by === "wave" ? { states } : { busy }) };
  });
  return { from, to, first, tracks };
}

/**
 * @param {Track} track
 * @param {Step[]} all
 * @param {Step[]} kept
 * @param {number} from
 * @returns {Track}
 */
function withSteps(track, all, kept, from) {
  const indices = new Map(kept.map((step, index) => [step, index]));
  const arrows = track.arrows.flatMap((arrow) => {
    const step = indices.get(/** @type {Step} */ (all[arrow.step]));
    return step === undefined ? [] : [{ ...arrow, step }];
  });
  const steps = {
    begin: kept.map((step) => step.begin - from),
    cycles: kept.map((step) => step.cycles),
    stall: kept.map((step) => step.stall),
    kind: kept.map((step) => step.kind),
    row: kept.map((step) => step.row),
    wave: kept.map((step) => step.wave),
  };
  return { ...track, steps, arrows };
}

/**
 * @param {Step[]} steps
 * @param {Track} track
 * @param {TimelineQuery} query
 * @returns {States}
 */
function summarise(steps, track, { from, to, width, by }) {
  const perCycle = width / (to - from);
  /** For each column, the percentage of it that each kind covers. */
  const coverage = () => Array.from({ length: width }, () => Array(KINDS.length).fill(0));
  /** @param {number[][]} columns @param {number} kind @param {number} begin @param {number} end */
  const cover = (columns, kind, begin, end) => {
    const left = Math.max(0, (begin - from) * perCycle);
    const right = Math.min(width, (end - from) * perCycle);
    for (let x = Math.floor(left); x < right; x++) {
      const column = columns[x] ?? [];
      column[kind] = (column[kind] ?? 0) + 100 * (Math.min(right, x + 1) - Math.max(left, x));
    }
  };
  const [issuing, stalled, waiting, alive] = [coverage(), coverage(), coverage(), coverage()];
  for (const { begin, end } of track.waves) cover(alive, 0, begin, end);
  for (const { begin, cycles, stall, kind } of steps) {
    const issue = by === "unit" || isWait(kind) ? begin : begin + stall;
    cover(stalled, kind, begin, issue);
    cover(isWait(kind) ? waiting : issuing, kind, issue, begin + cycles);
  }
  /** @param {number[]} column */
  const commonest = (column) => column.indexOf(Math.max(...column));
  /** @param {number} x */
  const owned = (x) => sum([issuing, stalled, waiting].map((columns) => sum(columns[x] ?? [])));
  return {
    issuing: issuing.map(sum),
    stalled: stalled.map(sum),
    waiting: waiting.map(sum),
    idle: alive.map((column, x) => Math.max(0, sum(column) - owned(x))),
    unit: issuing.map(commonest),
    stall: stalled.map(commonest),
    wait: waiting.map(commonest),
  };
}
