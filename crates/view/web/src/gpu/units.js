// Every wave, in a row for its compute unit.

import { NO_SELECTION, state, update } from "../app/state.js";
import { rowLabels } from "../chart/stage.js";
import { el } from "../ui/dom.js";
import { amount, count, whole } from "../ui/format.js";
import { clamp } from "../ui/numbers.js";
import { factSheet } from "../ui/tooltip.js";
import { paintArea, valueAt } from "./series.js";

/** @import { Gpu } from "../api.js" */
/** @import { Band, Pen } from "../chart/pen.js" */
/** @import { Point } from "../chart/stage.js" */

const LEAST_HEIGHT = 14;
const TRACED_LANE = 2;
const TALL_LANE = 6;
const TALLEST_LANE = 18;
const MARGIN = 2;

export class UnitChart {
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
    return { lanes: 1, traced: false, ...units[row], waves: list ?? [], resident };
  }

  /** @param {Pen} pen @param {number} row @param {Band} band */
  paint(pen, row, band) {
    const { lanes, traced, waves, resident } = this.#rowOf(row);
    const inner = { top: band.top + MARGIN, height: band.height - MARGIN - 1 };
    if (resident)
      paintArea(pen, resident, this.#gpu, lanes, inner, pen.palette[traced ? "salu" : "other"]);
    const laneHeight = inner.height / lanes;
    // Lanes thinner than a pixel blend; rounding them would make some vanish.
    /** @param {number} lane */
    const topOf = (lane) =>
      inner.top + (laneHeight < 1 ? lane * laneHeight : Math.round(lane * laneHeight));
    for (const { begin, end, lane, wave } of waves.filter(({ begin, end }) =>
      pen.shows(begin, end),
    )) {
      const gap = laneHeight >= 3 ? 1 : 0;
      const strip = { top: topOf(lane), height: topOf(lane + 1) - topOf(lane) - gap };
      const paints = pen.palette[wave === null ? "other" : wave === state.wave ? "vmem" : "salu"];
      const last = Math.max(begin, end - 1 / pen.pixelsPerCycle);
      // Lanes too thin for a gap are told apart by their shade.
      const shade = (wave === null ? 0.55 : 1) * (gap || laneHeight < 1 || lane % 2 ? 1 : 0.75);
      pen.faded(shade, () => pen.block(paints.solid, begin, last, strip));
      if (wave !== null && strip.height >= 11)
        pen.label(paints.ink, [`wave ${wave}`], begin, end, strip);
    }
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
    const { engine, cu, resident } = this.#rowOf(point.row);
    const unit = `SE ${engine} CU ${cu}`;
    if (resident)
      return factSheet(unit, [["waves", amount(valueAt(resident, this.#gpu, point.cycle) ?? 0)]]);
    const found = this.#waveAt(point);
    if (!found) return null;
    return factSheet(`${unit} SIMD ${found.simd} slot ${found.slot}`, [
      ["from cycle", whole(found.begin)],
      ["lives", count(found.end - found.begin, "cycle")],
      found.wave !== null && [`wave ${found.wave}`, "click for its instructions"],
    ]);
  }

  /** @param {Point} point */
  pick(point) {
    const wave = this.#waveAt(point)?.wave ?? null;
    if (wave !== null)
      update({
        ...NO_SELECTION,
        gpu_cycles: state.gpu_cycles,
        gpu_span: state.gpu_span,
        view: "trace",
        wave,
      });
  }
}
