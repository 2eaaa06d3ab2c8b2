// Shader data without a marker table, and captures without instructions.

import { pathToFileURL } from "node:url";
import { expect, test } from "./support/viewer.js";
import { run, simulated } from "./support/wavesight.js";

/** Points at a cycle of a row, `down` of the way from its top. */
const hover = async (viewer, cycle, row, down) =>
  viewer.page.mouse.move(...(await viewer.pointOf(cycle, viewer.track(row), down)));

async function expectValues(viewer) {
  await expect(viewer.track(1)).toHaveText("SE 0 CU 2 SIMD 1slot 3");
  await hover(viewer, 1400, 0, 0.9);
  await expect(viewer.tooltip).toHaveText("Shader data 0x6decimal6cycle1,400");
  await hover(viewer, 1600, 1, 0.8);
  await expect(viewer.tooltip).toHaveText("Shader data 0xadecimal10cycle1,600");
  await hover(viewer, 2000, 1, 0.3);
  await expect(viewer.tooltip).toHaveText("Wave without instructionsfrom cycle1,000to cycle3,000");
}

test("values lie under their wave, traced or not", async ({ viewer }) => {
  await viewer.open(simulated("values"), "#view=trace");
  await expectValues(viewer);
});

test("an export without instructions has its values and its occupancy", async ({
  viewer,
}, info) => {
  const file = info.outputPath("page.html");
  run("export", simulated("no-detail"), "--format", "html", "-o", file);
  await viewer.visit(pathToFileURL(file).href);
  await expect(viewer.card("Health")).toContainText("The capture is sound");
  await expect(viewer.card("Shader data")).toContainText("4 values");
  await viewer.press("2");
  await expectValues(viewer);
  await viewer.press("3");
  await expect(viewer.card("GPU")).toContainText("2 waves on 2 compute units");
});

test("waves without instructions have their markers", async ({ viewer }) => {
  await viewer.open(simulated("no-detail-markers"), "#view=trace&rows=units");
  await hover(viewer, 2000, 1, 0.8);
  await expect(viewer.tooltip).toHaveText("loadfrom cycle1,600takes1,000 cycles");
});
