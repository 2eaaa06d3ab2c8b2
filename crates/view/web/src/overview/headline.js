// The head of the overview: the kernel, its resources and the main figures.

import { el } from "../ui/dom.js";
import { amount, count, decimal, percent, shortName, whole } from "../ui/format.js";
import { ratio } from "../ui/numbers.js";
import { tile } from "../ui/table.js";
import { timeRemark, timeText } from "../ui/time.js";
import { leftOut } from "./health.js";

/** @import { Overview } from "../api.js" */
/** @import { DispatchReport, Occupancy, Resources } from "../results.js" */

const RESOURCES = {
  wave_slots: "wave slots",
  vgprs: "VGPRs",
  sgprs: "SGPRs",
  lds: "LDS",
  workgroup_size: "workgroup size",
};

/** @param {DispatchReport} report */
export function kernelHeading(report) {
  const { kernel, target, dispatch, occupancy } = report;
  const facts = [target, `dispatch ${dispatch}`, ...(occupancy ? needs(occupancy.resources) : [])];
  return el(
    "header",
    "",
    el("h1", { title: kernel }, shortName(kernel, 220)),
    el("p", "faint", facts.filter(Boolean).join(" · ")),
    el("p", "bad", caveat(report)),
  );
}

/** @param {Resources} resources */
const needs = ({
  vgprs,
  sgprs,
  lds_bytes,
  workgroup_size,
  vgpr_spills,
  sgpr_spills,
  scratch_bytes,
}) => [
  vgprs && count(vgprs, "VGPR"),
  sgprs && count(sgprs, "SGPR"),
  lds_bytes && `${count(lds_bytes, "byte")} of LDS`,
  workgroup_size && `workgroups of ${count(workgroup_size, "thread")}`,
  vgpr_spills && count(vgpr_spills, "spilled VGPR"),
  sgpr_spills && count(sgpr_spills, "spilled SGPR"),
  scratch_bytes && `${count(scratch_bytes, "byte")} of scratch`,
];

/** @param {DispatchReport} report */
function caveat({ waves, measured_waves: measured, waves_by_status: statuses }) {
  const causes = leftOut(statuses).join(", ");
  if (!measured) return null;
  if (!statuses.complete)
    return `No wave is complete (${causes}), so the figures cover what there is of them.`;
  return (
    waves > measured && `The figures leave out ${count(waves - measured, "wave")} (${causes}).`
  );
}

/** @param {string} value @param {string} unit */
const withUnit = (value, unit) => el("span", "", value, " ", el("small", "", unit));

/** @param {Overview} overview */
export function headlineTiles({ report }) {
  const {
    measured_waves: waves,
    loops: [main],
    occupancy,
  } = report;
  const pipe = report.matrix ?? report.valu;
  const life = Math.floor(ratio(report.wave_cycles, waves));
  const traced = `${count(report.waves, "traced wave")}, ${count(report.instructions, "instruction")}`;
  return el(
    "div",
    "tiles",
    tile("Kernel time", timeText(report.time), timeRemark(report.time)),
    waves > 0 && tile("Mean wave life", withUnit(whole(life), "cycles"), traced),
    pipe &&
      tile(
        report.matrix ? "Matrix pipe busy" : "VALU busy",
        withUnit(percent(pipe.utilisation), "of SIMD time"),
        main && `${percent(main.pipe_utilisation)} in the main loop`,
      ),
    main &&
      tile(
        "Main loop period",
        withUnit(whole(main.period_cycles.mean), "cycles"),
        `${amount(main.iterations / main.waves)} iterations, ${percent(main.share)} of wave time`,
      ),
    occupancy && occupancyTile(occupancy),
  );
}

/** @param {Occupancy} occupancy */
function occupancyTile(occupancy) {
  const { limits, tail_share: tail, resources } = occupancy;
  const remarks = [
    limits && `limited to ${limits.waves_per_simd} by ${RESOURCES[limits.limited_by]}`,
    limits && resources.lds_bytes === null && "the LDS size is unknown",
    tail && `tail ${percent(tail)}`,
  ];
  return tile(
    "Waves per SIMD",
    withUnit(decimal(occupancy.mean_waves_per_simd), `peak ${occupancy.peak_waves_per_simd}`),
    remarks.filter(Boolean).join("; "),
  );
}
