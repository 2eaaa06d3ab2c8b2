import { state } from "../app/state.js";
import { rowLabels, Stage } from "../chart/stage.js";
import { lengthOf } from "../chart/viewport.js";
import { ask, oneAtATime } from "../server/ask.js";
import { kindLook } from "../ui/kinds.js";
import { clamp } from "../ui/numbers.js";
import { attemptOf, paintArrows, paintSteps } from "./blocks.js";
import { describeColumn, describeMarker, describeStep } from "./describe.js";
import {
  MARKER_HEIGHT,
  paintIterations,
  paintMarkers,
  paintWaveNames,
  paintWaves,
} from "./marks.js";
import { stepAt, stepsOf } from "./steps.js";
import { paintSummary } from "./summary.js";

/** @import { DispatchQuery, Timeline, TimelineQuery, Tracks } from "../api.js" */
/** @import { Coverage } from "../chart/stage.js" */
/** @import { Band, Pen } from "../chart/pen.js" */
/** @import { Point } from "../chart/stage.js" */
/** @import { Viewport } from "../chart/viewport.js" */
/** @import { Program } from "../trace/program.js" */
/** @import { Step } from "./steps.js" */

/**
 * @typedef {object} Scene
 * @property {DispatchQuery} of
 * @property {Tracks} tracks
 * @property {Program} program
 * @property {Viewport} viewport
 * @property {number} markerLanes
 */

const LAYOUTS = {
  wave: { least: 32, most: 52, above: 11, below: 4 },
  unit: { least: 22, most: 36, above: 3, below: 3 },
};

/** @type {Record<string, string>} */
const SHORT_NAMES = { vmem: "VMEM", smem: "SMEM" };

/** So few cycles that the server always lists their steps. */
export const NEARBY_CYCLES = 500;

/** The rows of the timeline, by wave or by unit, and the reply that they show. */
export class TrackChart {
  /** @type {{ query: TimelineQuery & Coverage, reply: Timeline, steps: (Step[] | null)[] } | null} */
  #loaded = null;
  #scene;
  #by;
  #markerLanes;
  load = oneAtATime(() => this.#fetch());

  /** @param {Scene} scene @param {"wave" | "unit"} by @param {AbortSignal} signal */
  constructor(scene, by, signal) {
    this.#scene = scene;
    this.#by = by;
    this.isUnit = by === "unit";
    this.#markerLanes = this.isUnit ? 0 : scene.markerLanes;
    const rows = scene.tracks[by].map((track) => ({
      group: `SE ${track.engine} CU ${track.cu} SIMD ${track.simd}`,
      name:
        "slot" in track
          ? `slot ${track.slot}`
          : (SHORT_NAMES[kindLook(track.kind).hue] ?? kindLook(track.kind).name),
    }));
    this.labels = rowLabels(rows);
    this.stage = new Stage(
      this,
      scene.viewport,
      { label: `Timeline by ${by}`, hasRuler: true },
      signal,
    );
    this.stage.addEventListener("move", this.load);
    /** Settles at the first reply. @type {Promise<unknown>} */
    this.ready = new Promise((resolve) => this.stage.addEventListener("load", resolve));
  }

  /** Whether single instructions can be seen, once the screen is up to date. */
  async showsSteps() {
    await this.ready;
    await this.load();
    return !!this.#loaded?.steps[0];
  }

  async #fetch() {
    const { of, program } = this.#scene;
    const loop = program.selectedLoop;
    const last = this.#loaded?.query;
    const coverage = this.stage.lacking(last && last.loop === loop ? last : null);
    if (!coverage) return;
    const query = { ...of, ...coverage, by: this.#by, loop };
    const reply = await ask("timeline", query);
    this.#loaded = {
      query,
      reply,
      steps: reply.tracks.map((_, index) => stepsOf(reply, reply.first + index)),
    };
    this.stage.repaint();
    this.stage.dispatchEvent(new Event("load"));
  }

  /** @param {number} row */
  #trackAt(row) {
    if (!this.#loaded) return null;
    const { query, reply, steps } = this.#loaded;
    const track = reply.tracks[row - reply.first];
    return track && { query, track, steps: steps[row - reply.first] };
  }

  /** @param {number} room */
  heights(room) {
    const { least, most } = LAYOUTS[this.#by];
    const markers = this.#markerLanes * MARKER_HEIGHT;
    const height = clamp(Math.floor(room / this.labels.length), least + markers, most + markers);
    return this.labels.map(() => height);
  }

  /** @param {Pen} pen @param {number} row @param {Band} band */
  paint(pen, row, band) {
    const found = this.#trackAt(row);
    if (!found) return;
    const { query, track, steps } = found;
    const { program, tracks } = this.#scene;
    const { above, below } = LAYOUTS[this.#by];
    const markersTop = band.top + band.height - this.#markerLanes * MARKER_HEIGHT;
    const heading = { top: band.top + 1, height: above - 1 };
    const blocks = { top: band.top + above, height: markersTop - band.top - above - below };
    paintWaves(pen, track, band, blocks);
    if (steps) paintArrows(pen, track.arrows, steps, heading, program);
    paintIterations(pen, track, heading);
    if (!steps) paintWaveNames(pen, track, heading);
    paintMarkers(pen, track, markersTop, this.#markerLanes);
    if (steps) {
      paintSteps(pen, steps, blocks, this.isUnit, program);
      return;
    }
    paintSummary(pen, track, query, this.isUnit ? tracks.unit[row]?.kind : undefined, blocks);
    if (state.at !== null && this.labels[row]?.classList.contains("selected")) {
      pen.outline(pen.palette.text, state.at, state.at, blocks, 1);
    }
  }

  /** @param {Point} point */
  describe({ row, cycle, y, height, reach }) {
    const found = this.#trackAt(row);
    if (!found) return null;
    const { query, track, steps } = found;
    const lane = Math.floor((y - height) / MARKER_HEIGHT) + this.#markerLanes;
    const marker = track.markers.findLast(
      ({ depth, begin, end }) => depth === lane && begin - reach <= cycle && cycle <= end + reach,
    );
    if (marker) return describeMarker(marker);
    const step = steps && stepAt(steps, cycle, reach);
    if (step)
      return describeStep(step, steps.indexOf(step), track, this.isUnit, this.#scene.program);
    return describeColumn(
      track,
      cycle,
      Math.floor(((cycle - query.from) / lengthOf(query)) * query.width),
    );
  }

  /** @param {Point} point */
  async pick({ row, cycle, reach }) {
    const steps =
      this.#trackAt(row)?.steps ?? (await stepsNear(this.#scene.of, this.#by, row, cycle));
    const step = stepAt(steps, cycle, reach);
    if (step)
      this.#scene.program.select(step.row, {
        wave: step.wave,
        begin: attemptOf(step, this.isUnit),
      });
  }
}

/**
 * @param {DispatchQuery} of
 * @param {"wave" | "unit"} by
 * @param {number} track
 * @param {number} cycle
 */
export async function stepsNear(of, by, track, cycle) {
  const from = Math.max(0, Math.round(cycle) - NEARBY_CYCLES);
  const query = {
    ...of,
    by,
    from,
    to: from + 2 * NEARBY_CYCLES,
    width: 4096,
    first: track,
    count: 1,
  };
  return stepsOf(await ask("timeline", query), track) ?? [];
}
