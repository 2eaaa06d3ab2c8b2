import { state } from "../app/state.js";
import { rowLabels, Stage } from "../chart/stage.js";
import { lengthOf } from "../chart/viewport.js";
import { ask, oneAtATime } from "../server/ask.js";
import { el } from "../ui/dom.js";
import { clamp, sum } from "../ui/numbers.js";
import { attemptOf, paintArrows, paintSteps } from "./blocks.js";
import { describeColumn, describeMarker, describeStep, describeUntraced } from "./describe.js";
import { MARKER_HEIGHT, paintMarkers, paintNumbers, paintUntraced, paintWaves } from "./marks.js";
import { rowsByWave, stretchesOf } from "./rows.js";
import { stepAt, stepsOf } from "./steps.js";
import { paintSummary } from "./summary.js";
import { describeValue, paintValues, valueAt } from "./values.js";

/** @import { DispatchQuery, Track, Tracks } from "../api.js" */
/** @import { Coverage } from "../chart/stage.js" */
/** @import { Band, Pen } from "../chart/pen.js" */
/** @import { Point } from "../chart/stage.js" */
/** @import { Viewport } from "../chart/viewport.js" */
/** @import { Executions } from "../trace/executions.js" */
/** @import { Program } from "../trace/program.js" */
/** @import { Row } from "./rows.js" */
/** @import { Step } from "./steps.js" */

/**
 * @typedef {object} Scene
 * @property {DispatchQuery} of
 * @property {Tracks} tracks
 * @property {Program} program
 * @property {Executions} executions
 * @property {Viewport} viewport
 * @property {number} markerLanes
 */

const LAYOUTS = {
  wave: { least: 32, most: 52, above: 11, below: 4 },
  untraced: { least: 14, most: 18, above: 4, below: 2 },
  unit: { least: 22, most: 36, above: 3, below: 3 },
};

/** The rows of the timeline, and the replies that they show. */
export class TrackChart {
  /**
   * `tracks` has what was loaded for each row. A row that gets another track is a new one.
   * @type {{ query: Coverage & { loop?: number }, tracks: Map<Row, { track: Track, steps: Step[] | null }> } | null}
   */
  #loaded = null;
  #scene;
  #rows;
  load = oneAtATime(() => this.#fetch());

  /** @param {Scene} scene @param {Row[]} rows @param {string} label @param {AbortSignal} signal */
  constructor(scene, rows, label, signal) {
    this.#scene = scene;
    this.#rows = rows;
    this.labels = rowLabels(rows);
    this.stage = new Stage(this, scene.viewport, { label, hasRuler: true }, signal);
    this.stage.addEventListener("move", this.load);
    /** Settles at the first reply. @type {Promise<unknown>} */
    this.ready = new Promise((resolve) => this.stage.addEventListener("load", resolve));
  }

  /** Whether single instructions can be seen, once the screen is up to date. */
  async showsSteps() {
    await this.ready;
    await this.load();
    return [...(this.#loaded?.tracks.values() ?? [])].every(({ steps }) => steps);
  }

  /**
   * Marks the row of the selection: the unit of its instruction if that has one, or else its slot.
   * @param {number | undefined} track That of the selected wave.
   */
  markSelection(track) {
    const { tracks, program } = this.#scene;
    const slot = rowsByWave(tracks)[track ?? -1];
    const slotRow = slot ? this.#showSlot(slot) : -1;
    const kind = program.code.kind[program.selectedRow];
    const unitRow = this.#rows.findIndex(
      (row) =>
        row.by === "unit" && row.group === slot?.group && tracks.unit[row.track]?.kind === kind,
    );
    const marked = unitRow < 0 ? slotRow : unitRow;
    this.stage.mark(marked);
    if (marked >= 0) this.stage.reveal(marked);
  }

  /** The row of a slot. If it has none, it takes that of another in its SIMD. @param {Row} slot */
  #showSlot(slot) {
    const own = this.#rows.findIndex(({ by, track }) => by === "wave" && track === slot.track);
    if (own >= 0) return own;
    const row = this.#rows.findIndex(({ group }) => group === slot.group);
    this.#rows[row] = slot;
    this.labels[row]?.lastChild?.replaceWith(el("span", "", slot.name));
    // Only some slots may have a lane of values.
    if (this.#scene.tracks.wave.some((one) => one.has_values)) this.stage.layOut();
    this.load();
    return row;
  }

  /** @param {Coverage} coverage */
  #rowsIn({ first, count }) {
    return this.#rows.slice(first, first + count);
  }

  async #fetch() {
    const { of, program } = this.#scene;
    const [loop, last] = [program.selectedLoop, this.#loaded];
    const isCurrent =
      last &&
      last.query.loop === loop &&
      this.#rowsIn(last.query).every((row) => last.tracks.has(row));
    const coverage = this.stage.lacking(isCurrent ? last.query : null);
    if (!coverage) return;
    const [query, rows, tracks] = [{ ...coverage, loop }, this.#rowsIn(coverage), new Map()];
    const requests = stretchesOf(rows).map(async (stretch) => {
      const reply = await ask("timeline", { ...of, ...query, ...stretch });
      for (const row of rows) {
        const track = row.by === stretch.by && reply.tracks[row.track - reply.first];
        if (track) tracks.set(row, { track, steps: stepsOf(reply, row.track) });
      }
    });
    await Promise.all(requests);
    this.#loaded = { query, tracks };
    this.stage.repaint();
    this.stage.dispatchEvent(new Event("load"));
  }

  /** @param {number} index */
  #trackAt(index) {
    const row = this.#rows[index];
    const found = row && this.#loaded?.tracks.get(row);
    return found && this.#loaded && { ...found, row, query: this.#loaded.query };
  }

  /**
   * The heights of a row, and its lanes: those of markers, and under them that of other values.
   * @param {Row} row
   */
  #layoutOf({ by, track }) {
    const slot = by === "wave" ? this.#scene.tracks.wave[track] : undefined;
    const markerLanes = slot ? this.#scene.markerLanes : 0;
    const isUntraced = slot?.has_instructions === false;
    const lanes = markerLanes + (slot?.has_values ? 1 : 0);
    return { ...LAYOUTS[isUntraced ? "untraced" : by], isUntraced, markerLanes, lanes };
  }

  /** @param {number} room */
  heights(room) {
    const layouts = this.#rows.map((row) => this.#layoutOf(row));
    const lowest = layouts.map(({ least, lanes }) => least + lanes * MARKER_HEIGHT);
    const spare = Math.floor((room - sum(lowest)) / lowest.length);
    return layouts.map(
      ({ least, most }, row) => (lowest[row] ?? 0) + clamp(spare, 0, most - least),
    );
  }

  /** @param {Pen} pen @param {number} index @param {Band} band */
  paint(pen, index, band) {
    const found = this.#trackAt(index);
    if (!found) return;
    const { query, row, track, steps } = found;
    const { program, tracks } = this.#scene;
    const { above, below, isUntraced, markerLanes, lanes } = this.#layoutOf(row);
    const isUnit = row.by === "unit";
    const markersTop = band.top + band.height - lanes * MARKER_HEIGHT;
    const heading = { top: band.top + 1, height: above - 1 };
    const blocks = { top: band.top + above, height: markersTop - band.top - above - below };
    paintWaves(pen, track, band, blocks);
    paintUntraced(pen, track, blocks);
    if (steps) paintArrows(pen, steps, heading, program);
    paintNumbers(pen, track, heading, !steps);
    paintMarkers(pen, track, markersTop, markerLanes);
    paintValues(pen, track, markersTop + markerLanes * MARKER_HEIGHT);
    if (isUntraced) return;
    if (steps) {
      paintSteps(pen, steps, blocks, isUnit, program);
      return;
    }
    paintSummary(pen, track, query, isUnit ? tracks.unit[row.track]?.kind : undefined, blocks);
    if (state.at !== null && this.labels[index]?.classList.contains("selected")) {
      pen.outline(pen.palette.text, state.at, state.at, blocks, 1);
    }
  }

  /** @param {Point} point */
  describe({ row: index, cycle, y, height, reach }) {
    const found = this.#trackAt(index);
    if (!found) return null;
    const { query, row, track, steps } = found;
    const { isUntraced, markerLanes, lanes } = this.#layoutOf(row);
    const lane = Math.floor((y - height) / MARKER_HEIGHT) + lanes;
    const value = lane === markerLanes && valueAt(track, cycle, reach);
    if (value) return describeValue(value);
    const marker = track.markers.findLast(
      ({ depth, begin, end }) =>
        depth === lane && lane < markerLanes && begin - reach <= cycle && cycle <= end + reach,
    );
    if (marker) return describeMarker(marker);
    const step = steps && stepAt(steps, cycle, reach);
    if (step) return describeStep(step, track, row.by === "unit", this.#scene.program);
    const untraced = track.untraced.find(({ begin, end }) => begin <= cycle && cycle < end);
    if (untraced || isUntraced) return untraced && describeUntraced(untraced);
    return describeColumn(
      track,
      cycle,
      Math.floor(((cycle - query.from) / lengthOf(query)) * query.width),
    );
  }

  /** @param {Point} point */
  async pick({ row: index, cycle, reach }) {
    const [row, { executions, program }] = [this.#rows[index], this.#scene];
    if (!row) return;
    const steps =
      this.#trackAt(index)?.steps ?? (await executions.near(row.by, row.track, cycle)).steps;
    const step = stepAt(steps, cycle, reach);
    if (step)
      program.select(step.row, { wave: step.wave, begin: attemptOf(step, row.by === "unit") });
  }
}
