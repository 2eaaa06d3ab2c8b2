// Every wave, in a row for its compute unit.

import { NO_SELECTION, state, update } from "../app/state.js";
import { rowLabels } from "../chart/stage.js";
import { el } from "../ui/dom.js";
import { amount, count, whole } from "../ui/format.js";
import { clamp } from "../ui/numbers.js";
import { factSheet } from "../ui/tooltip.js";
import { paintSmallArea, valueAt } from "./area.js";
import { flawFact, flawsAt, paintFlaws } from "./flaws.js";

/** @import { Gpu } from "../api.js" */
/** @import { Band, Pen } from "../chart/pen.js" */
/** @import { Point } from "../chart/stage.js" */

/**
 * `wave` is its number, if it has instructions.
 * @typedef {{ begin: number, end: number, lane: number, simd?: number, slot?: number, wave: number | null }} UnitWave
 */

const LEAST_HEIGHT = 14;
const TRACED_LANE = 2;
const TALL_LANE = 6;
const TALLEST_LANE = 18;
const MARGIN = 2;

/** Goes to the instructions of a wave, if it has any. @param {UnitWave | null} [found] */
export function openWave(found) {
  const [wave, { gpu_cycles, gpu_span }] = [found?.wave ?? null, state];
  if (wave !== null) update({ ...NO_SELECTION, gpu_cycles, gpu_span, view: "trace", wave });
}

export class UnitChart {
  /** The wave at the keyboard's cursor. @type {{ row: number, wave: UnitWave } | null} */
  marked = null;
  #gpu;

  /** @param {Gpu} gpu */
  constructor(gpu) {
    this.#gpu = gpu;
    this.labels = rowLabels(
      gpu.units.map(({ engine, cu, traced }) => ({
        group: `SE ${engine}`,
        name: [traced && el("span", "traced", "traced"), `CU ${cu}`],
      })),
    );
  }

  /** @param {Gpu} gpu */
  show(gpu) {
    this.#gpu = gpu;
  }

  get tracedRows() {
    return this.#gpu.units.flatMap(({ traced }, row) => (traced ? row : []));
  }

  /** Those that are loaded. @param {number} row @returns {UnitWave[]} */
  wavesOf(row) {
    return this.#rowOf(row).waves;
  }

  /** @param {number} room */
  heights(room) {
    const { units } = this.#gpu;
    return units.map(({ lanes, traced }) => {
      // Traced waves can be clicked, so they always have room.
      const lane = state.gpu_rows === "tall" ? TALL_LANE : traced ? TRACED_LANE : 0;
      const least = Math.max(LEAST_HEIGHT, lanes * lane + 2 * MARGIN);
      return clamp(
        Math.floor((0.95 * room) / units.length),
        least,
        lanes * TALLEST_LANE + 2 * MARGIN,
      );
    });
  }

  /** @param {number} row */
  #rowOf(row) {
    const { units, rows, first } = this.#gpu;
    const { waves, resident } = rows[row - first] ?? {};
    const list = waves?.begin.map((begin, index) => ({
      begin,
      end: waves.end[index] ?? begin,
      lane: waves.lane[index] ?? 0,
      simd: waves.simd[index],
      slot: waves.slot[index],
      wave: waves.wave[index] ?? null,
    }));
    const flaws = this.#gpu.flaws.filter(({ engine }) => engine === units[row]?.engine);
    return { lanes: 1, traced: false, ...units[row], waves: list ?? [], resident, flaws };
  }

  /** @param {Pen} pen @param {number} row @param {Band} band */
  paint(pen, row, band) {
    const { lanes, traced, waves, resident, flaws } = this.#rowOf(row);
    const inner = { top: band.top + MARGIN, height: band.height - MARGIN - 1 };
    const hue = traced ? "salu" : "other";
    if (resident) paintSmallArea(pen, resident, this.#gpu, lanes, inner, pen.palette[hue]);
    const laneHeight = inner.height / lanes;
    // Lanes thinner than a pixel blend; rounding them would make some vanish.
    /** @param {number} lane */
    const topOf = (lane) =>
      inner.top + (laneHeight < 1 ? lane * laneHeight : Math.round(lane * laneHeight));
    const gap = laneHeight >= 3 ? 1 : 0;
    /** @param {number} lane */
    const stripOf = (lane) => ({ top: topOf(lane), height: topOf(lane + 1) - topOf(lane) - gap });
    /** @param {number | null} wave */
    const paintsOf = (wave) =>
      pen.palette[wave === null ? "other" : wave === state.wave ? "vmem" : "salu"];
    /** Lanes too thin for a gap are told apart by their shade. @param {UnitWave} one */
    const shadeOf = ({ wave, lane }) =>
      (wave === null ? 0.55 : 1) * (gap || laneHeight < 1 || lane % 2 ? 1 : 0.75);
    const shown = waves.filter(({ begin, end }) => pen.shows(begin, end));
    for (const [shade, alike] of Map.groupBy(shown, shadeOf)) {
      const paintAll = () => {
        for (const { begin, end, lane, wave } of alike)
          pen.block(
            paintsOf(wave).solid,
            begin,
            Math.max(begin, end - 1 / pen.pixelsPerCycle),
            stripOf(lane),
          );
      };
      pen.faded(shade, () => pen.batched(paintAll));
    }
    for (const { begin, end, lane, wave } of shown) {
      if (wave !== null && stripOf(lane).height >= 11)
        pen.label(paintsOf(wave).ink, [`wave ${wave}`], begin, end, stripOf(lane));
    }
    paintFlaws(pen, flaws, band);
    if (this.marked?.row !== row) return;
    const { begin, end, lane } = this.marked.wave;
    pen.outline(pen.palette.text, begin, end, { top: topOf(lane), height: laneHeight }, 1.5);
  }

  /** @param {Point} point */
  #waveAt({ row, cycle, y, height, reach }) {
    const { lanes, waves } = this.#rowOf(row);
    const lane = clamp(Math.floor(((y - MARGIN) / (height - MARGIN - 1)) * lanes), 0, lanes - 1);
    const inLane = waves.filter((wave) => wave.lane === lane);
    /** @param {number} slack */
    const within = (slack) =>
      inLane.find(({ begin, end }) => begin - slack <= cycle && cycle < end + slack);
    return within(0) ?? within(reach);
  }

  /** @param {Point} point */
  describe(point) {
    const { row, cycle } = point;
    const found = this.#waveAt(point);
    const { resident, flaws } = this.#rowOf(row);
    const hasFacts = found || resident || flawsAt(flaws, cycle).length > 0;
    return hasFacts ? this.describeRow(row, cycle, found, "click") : null;
  }

  /**
   * @param {number} row
   * @param {number} cycle
   * @param {UnitWave | null | undefined} found
   * @param {string} gesture What opens a wave.
   */
  describeRow(row, cycle, found, gesture) {
    const { engine, cu, resident, flaws } = this.#rowOf(row);
    const isCut = flaws.some(
      ({ unknown_from }) => found && found.end >= (unknown_from ?? Infinity),
    );
    const unit = `SE ${engine} CU ${cu}`;
    if (found)
      return factSheet(`${unit} SIMD ${found.simd} slot ${found.slot}`, [
        ["from cycle", whole(found.begin)],
        [isCut ? "lives at least" : "lives", count(found.end - found.begin, "cycle")],
        found.wave !== null && [`wave ${found.wave}`, `${gesture} for its instructions`],
        flawFact(flawsAt(flaws, cycle)),
      ]);
    const isLoaded = this.#gpu.rows[row - this.#gpu.first] !== undefined;
    const waves = resident ? valueAt(resident, this.#gpu, cycle) : 0;
    return factSheet(unit, [
      ["cycle", whole(cycle)],
      flawFact(flawsAt(flaws, cycle)) ||
        (isLoaded && !Number.isNaN(waves) && ["waves", amount(waves)]),
    ]);
  }

  /** @param {Point} point */
  pick(point) {
    openWave(this.#waveAt(point));
  }
}
