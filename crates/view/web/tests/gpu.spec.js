import { expect, numbersIn, test, whole } from "./support/viewer.js";
import { EXAMPLE, json, real, SHARED, simulated } from "./support/wavesight.js";

test("a traced wave leads to its instructions", async ({ viewer, page }) => {
  const { occupancy, launched_waves } = json("report", EXAMPLE).dispatches[0];
  const { waves } = json("annotate", EXAMPLE, "--list-waves");
  await viewer.open(EXAMPLE, "#view=gpu");
  await expect(viewer.card("GPU")).toContainText(
    `${launched_waves} waves on ${occupancy.compute_units} compute units`,
  );
  const { from, length } = await viewer.window();
  const point = await viewer.pointOf(
    from + length / 2,
    page.locator(".labels > *", { hasText: "traced" }),
  );
  await page.mouse.move(...point);
  const [number] = numbersIn(await viewer.tooltip.locator("dt").last().textContent());
  const { simd, slot, begin_cycle, end_cycle } = waves.find((wave) => wave.number === number);
  await expect(viewer.tooltip).toContainText(`SIMD ${simd} slot ${slot}`);
  await expect(viewer.tooltip).toContainText(`${whole(end_cycle - begin_cycle)} cycles`);
  await page.mouse.click(...point);
  await expect(viewer.execution).toHaveText(`Wave ${number}`);
  await expect(viewer.selectedTrack).toContainText(`slot ${slot}`);
});

test(
  "streamed counters are drawn over time, above every engine",
  SHARED,
  async ({ viewer, page }) => {
    const path = real("gfx950-gemm-counters");
    const {
      dispatches: [{ occupancy }],
      recordings: [{ counters }],
    } = json("report", path);
    await viewer.open(path, "#view=gpu");
    for (const { name } of counters.counters)
      await expect(viewer.card("Occupancy")).toContainText(name);
    await expect(viewer.card("Compute units").locator(".labels > *")).toHaveCount(
      occupancy.compute_units,
    );
    const { from, length } = await viewer.window();
    await page.mouse.move(
      ...(await viewer.pointOf(from + length / 2, page.locator(".series-name").first())),
    );
    const [perSimd] = numbersIn(await viewer.tooltip.locator("dd").first().textContent());
    expect(perSimd).toBeGreaterThan(0);
    expect(perSimd).toBeLessThanOrEqual(occupancy.peak_waves_per_simd);
  },
);

test("derived counters are drawn as text, with their doubts", async ({ viewer, page }) => {
  await viewer.open(simulated("derived"), "#view=gpu");
  const names = page.locator(".series-name");
  await expect(names.filter({ hasText: "?" })).toHaveText([/L2 cache hit/, /Fetch size/]);
  await expect(names.last()).toContainText("<img src=x");
  await page.mouse.move(...(await viewer.pointOf(5000, names.first())));
  await expect(viewer.tooltip).toContainText(/L0 cache hit\s*20%/);
  await expect(viewer.tooltip).toContainText(/Fetch size \(doubtful\)\s*1,024 B/);
});
