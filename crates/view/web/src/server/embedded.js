// Answers the page's questions from the replies in an exported file.

import { stepsOf } from "../timeline/steps.js";
import { cropTimeline } from "./embedded-timeline.js";

/** @import { Embedded, Iteration, Routes, Seek } from "../api.js" */

/**
 * @param {Embedded} file
 * @returns {{ [Route in keyof Routes]: (query: Routes[Route]["query"]) => Routes[Route]["reply"] }}
 */
export function embeddedRoutes(file) {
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
  /** @type {Iteration[]} */
  const iterations = tracks.flatMap((one, track) =>
    one.iterations.map((iteration, index) => {
      const next = one.iterations[index + 1];
      const waveEnd = waves.find(({ wave }) => wave === iteration.wave)?.end ?? Infinity;
      return { ...iteration, track, end: next?.wave === iteration.wave ? next.begin : waveEnd };
    }),
  );
  return {
    status: () => file.status,
    capture: () => file.capture,
    overview: () => file.overview,
    durations: () => file.durations,
    code: () => file.code,
    costs: ({ measure = "all" }) => file.costs[measure],
    source: (query) => file.source[query.file] ?? lacks("that source"),
    tracks: () => file.tracks,
    timeline: (query) => cropTimeline(file.timeline[query.by], steps[query.by], query),
    wave: (query) => waves.find(({ wave }) => wave === query.wave) ?? lacks(`wave ${query.wave}`),
    iteration: ({ which, ...from }) =>
      which === "typical" ? file.typical : seek(iterations, which, from),
    occurrence: ({ which, row, ...from }) => seek(executions(row), which, from),
    gpu: () => file.gpu,
    diff: () => lacks("a second capture"),
    alignment: () => lacks("a second capture"),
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
 * @param {Seek} from
 */
function seek(items, which, { at = 0, wave }) {
  const direction = { nearest: 0, next: 1, previous: -1 }[which];
  const ahead = items.filter(({ begin }) => !direction || direction * (begin - at) > 0);
  ahead.sort((one, other) => Math.abs(one.begin - at) - Math.abs(other.begin - at));
  const inWave = ahead.find((item) => item.wave === wave);
  return inWave ?? (wave === undefined || !direction ? (ahead[0] ?? null) : null);
}
