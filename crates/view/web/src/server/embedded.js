// Answers the page's questions from the replies in an exported file.

import { stepsOf } from "../timeline/steps.js";
import { sum } from "../ui/numbers.js";
import { cropTimeline } from "./embedded-timeline.js";

/** @import { CodeLoop, Embedded, Export, LoopIteration, IterationQuery, Routes } from "../api.js" */

/**
 * @param {Embedded} file The replies about one capture.
 * @param {Export} whole
 * @returns {{ [Route in keyof Routes]: (query: Routes[Route]["query"]) => Routes[Route]["reply"] }}
 */
export function embeddedRoutes(file, whole) {
  const { tracks } = file.timeline.wave;
  const steps = {
    wave: tracks.map((_, track) => stepsOf(file.timeline.wave, track) ?? []),
    unit: file.timeline.unit.tracks.map((_, track) => stepsOf(file.timeline.unit, track) ?? []),
  };
  const waves = tracks.flatMap((track) => track.waves);
  /** @param {number} row */
  const executions = (row) =>
    steps.wave.flatMap((all, track) =>
      all.filter((step) => step.row === row).map((step) => ({ ...step, row, track })),
    );
  /** @param {CodeLoop} loop @returns {LoopIteration[]} */
  const iterations = ({ header_row }) =>
    executions(header_row).map((header, index, all) => {
      const next = all[index + 1];
      const waveEnd = waves.find(({ wave }) => wave === header.wave)?.end ?? file.tracks.to;
      // The window may not hold the wave's first iteration, and nothing reads the number.
      return { ...header, number: 0, end: next?.wave === header.wave ? next.begin : waveEnd };
    });
  /** @param {IterationQuery} query */
  const iteration = ({ which, loop: index = 0, ...from }) => {
    const loop = file.code.loops[index];
    if (!loop) return null;
    if (which !== "typical") return seek(iterations(loop), which, from);
    // The window is chosen for the main loop. For another, the period nearest its median has to do.
    /** @param {LoopIteration} one */
    const oddness = ({ begin, end }) => Math.abs(end - begin - loop.report.period_cycles.median);
    const [nearest = null] = iterations(loop).sort((one, other) => oddness(one) - oddness(other));
    return (index === 0 && file.typical) || nearest;
  };
  return {
    status: () => whole.status,
    capture: () => file.capture,
    overview: () => file.overview,
    durations: () => file.durations,
    code: () => file.code,
    costs: ({ measure = "all" }) => file.costs[measure],
    source: (query) => file.source[query.file] ?? lacks("that source"),
    tracks: () => file.tracks,
    timeline: (query) => cropTimeline(file.timeline[query.by], steps[query.by], query),
    wave: (query) => waves.find(({ wave }) => wave === query.wave) ?? lacks(`wave ${query.wave}`),
    iteration,
    occurrence: ({ which, row, ...from }) => seek(executions(row), which, from),
    costly: ({ which, row, load }) => {
      const all = executions(row).filter(
        ({ awaited }) => load === undefined || load === awaited?.load_row,
      );
      all.sort((one, other) => other.cycles - one.cycles);
      let before = which === "usual" ? sum(all.map(({ cycles }) => cycles)) / 2 : 0;
      return (
        all.find(({ cycles }) => {
          before -= cycles;
          return before <= 0;
        }) ?? null
      );
    },
    regions: () => file.regions,
    gpu: () => file.gpu,
    diff: () => whole.compared?.diff ?? lacks("a second capture"),
    alignment: () => whole.compared?.alignment ?? lacks("a second capture"),
  };
}

/** @param {string} what @returns {never} */
function lacks(what) {
  throw new Error(`This file does not hold ${what}; wavesight view shows the whole capture.`);
}

/**
 * @template {{ wave: number, begin: number }} Item
 * @param {Item[]} items
 * @param {"nearest" | "next" | "previous"} which
 * @param {{ at?: number, wave?: number }} from
 */
function seek(items, which, { at = 0, wave }) {
  const direction = { nearest: 0, next: 1, previous: -1 }[which];
  const ahead = items.filter(({ begin }) => !direction || direction * (begin - at) > 0);
  ahead.sort((one, other) => Math.abs(one.begin - at) - Math.abs(other.begin - at));
  const inWave = ahead.find((item) => item.wave === wave);
  return inWave ?? (wave === undefined || !direction ? (ahead[0] ?? null) : null);
}
