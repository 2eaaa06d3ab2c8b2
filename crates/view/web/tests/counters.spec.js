import { expect, test } from "./support/viewer.js";
import { json, simulated } from "./support/wavesight.js";

test("counters give the overview its traffic, and a point under both roofs", async ({
  viewer,
  page,
}) => {
  const { roofline } = json("report", simulated("counted")).dispatches[0].pmc;
  await viewer.open(simulated("counted"));
  await expect(page.getByText("MI300X: 304 compute units")).toBeVisible();
  await expect(viewer.card("Hardware counters")).toContainText("40 MiB read and 12 MiB written");
  const chart = viewer.card("Roofline").getByRole("img");
  await expect(chart).toContainText("memory, 5,325 GB/s");
  const at = async (shape, name) => Number(await chart.locator(shape).getAttribute(name));
  const [left, right] = [await at(".memory-roof", "x1"), await at(".memory-roof", "x2")];
  const [low, top] = [await at(".memory-roof", "y1"), await at(".matrix-roof", "y1")];
  const [x, y] = [await at("circle", "cx"), await at("circle", "cy")];
  // Along the memory's roof both axes grow alike, which gives the pixels of one for the other's.
  const ridge = roofline.peak_tflops / (roofline.peak_gigabytes_per_second / 1000);
  const decades = [ridge / roofline.flops_per_byte, roofline.peak_tflops / roofline.tflops].map(
    Math.log10,
  );
  expect((y - top) / (low - top) / ((right - x) / (right - left))).toBeCloseTo(
    decades[1] / decades[0],
  );
  expect(y).toBeGreaterThan(top);
});
