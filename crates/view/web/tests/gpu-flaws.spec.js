import { cpSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "./support/viewer.js";
import { json, ROOT, real, SHARED, simulated } from "./support/wavesight.js";

const isOrange = (colour) => colour.split(",")[0] - colour.split(",")[2] > 100;

test("what a cut trace lacks is marked, and is no drop in occupancy", async ({ viewer, page }) => {
  await viewer.open(simulated("cut"), "#view=gpu");
  await expect(page.getByRole("note")).toContainText("The trace of SE 2 shows nothing after cycle");
  await expect(viewer.card("GPU")).toContainText("SE 2 is placed by its first wave");
  const { from, length } = await viewer.window();
  const [early, late] = [from + 0.2 * length, from + 0.8 * length];
  const occupancy = page.locator(".series-name").first();
  for (const [cycle, times] of [
    [early, 0],
    [late, 1],
  ]) {
    await page.mouse.move(...(await viewer.pointOf(cycle, occupancy)));
    await expect(viewer.tooltip.locator("dd").first()).toHaveText("2");
    await expect(viewer.tooltip.getByText("incomplete")).toHaveCount(times);
  }
  await page.mouse.move(...(await viewer.pointOf(early, viewer.track(2), 0.2)));
  await expect(viewer.tooltip).toContainText("lives at least");
  const point = await viewer.pointOf(late, viewer.track(2));
  await page.mouse.move(...point);
  await expect(viewer.tooltip).toContainText(/incomplete\s*SE 2/);

  expect((await viewer.colours(point, 20)).some(isOrange)).toBe(true);
  const beside = await viewer.pointOf(late, viewer.track(1));
  expect((await viewer.colours(beside, 20)).some(isOrange)).toBe(false);
});

test("occupancy on half of a WGP's SIMDs is the toolbar's", SHARED, async ({ viewer, page }) => {
  const path = real("gfx1200-r_2_8_16_4_4_16_4-5bc7f1");
  expect(json("report", path).dispatches[0].occupancy.timeline[10]).toBe(4);
  await viewer.open(path, "#view=gpu");
  await expect(viewer.card("GPU")).toContainText("4.0 waves per SIMD (peak 4)");
  await expect(page.locator(".series-name").first()).toContainText("0 to 4");
});

test("all of a damaged trace is hatched", async ({ viewer, page }) => {
  await viewer.open(simulated("lossy"), "#view=gpu");
  await expect(page.getByRole("note")).toContainText("The trace of SE 0 is damaged");
  const point = await viewer.pointOf((await viewer.window()).from + 100, viewer.track(0), 0.9);
  await page.mouse.move(...point);
  await expect(viewer.tooltip).toContainText(/incomplete\s*SE 0/);
  // A wave is of one colour otherwise.
  expect((await viewer.colours(point, 20)).length).toBeGreaterThan(2);
});

test("without the code object the findings cannot tell", async ({ viewer }, info) => {
  const folder = info.outputPath("bare");
  cpSync(resolve(ROOT, simulated("markers")), folder, {
    recursive: true,
    filter: (file) => !file.endsWith(".out"),
  });
  await viewer.open(folder);
  await expect(viewer.card("Findings")).toContainText(
    "cannot tell, since instructions are not matched",
  );
});

test("a counter's curve reaches the overview's peak", async ({ viewer, page }) => {
  await viewer.open(simulated("markers"));
  await expect(
    page.getByRole("row", { name: /^counter 2/ }).getByRole("cell", { name: "8", exact: true }),
  ).toBeVisible();
  await viewer.press("3");
  await expect(page.locator(".series-name", { hasText: "counter 2" })).toContainText("0 to 8");
});
