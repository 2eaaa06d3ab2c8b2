import { expect, hex, numbersIn, test, whole } from "./support/viewer.js";
import { EXAMPLE, json } from "./support/wavesight.js";

test("keys alone read values, zoom to a wave and open it", async ({ viewer, page }) => {
  const { waves } = json("annotate", EXAMPLE, "--list-waves");
  await viewer.open(EXAMPLE, "#view=gpu");
  const cursor = page.getByLabel("At the cursor");
  const all = await viewer.window();
  await viewer.press("ArrowRight", "ArrowRight");
  await expect(cursor.locator("dl")).toHaveText("Waves per SIMD2");
  const [cycle] = numbersIn(await cursor.locator("strong").textContent());
  expect(Math.abs(cycle - (all.from + 0.52 * all.length))).toBeLessThan(2);

  const waveAtCursor = async () => {
    const [number] = numbersIn(await cursor.locator("dt").last().textContent());
    return waves.find((wave) => wave.number === number);
  };
  await viewer.press("j");
  const first = await waveAtCursor();
  await viewer.press("ArrowRight");
  const { number, simd, slot, begin_cycle, end_cycle } = await waveAtCursor();
  expect(number).not.toBe(first.number);
  await expect(cursor).toContainText(`SIMD ${simd} slot ${slot}`);
  await expect(cursor).toContainText(`${whole(end_cycle - begin_cycle)} cycles`);
  await viewer.press("Enter");
  await expect(viewer.execution).toHaveText(`Wave ${number}`);
});

test("F and Escape take the span, the cursor and the selected wave in turn", async ({
  viewer,
  page,
}) => {
  const { begin_cycle, end_cycle } = json("annotate", EXAMPLE, "--list-waves").waves.find(
    ({ number }) => number === 2,
  );
  await viewer.open(EXAMPLE, "#view=gpu&wave=2&gpu_span=2000-3000");
  await viewer.press("f");
  expect(await viewer.window()).toMatchObject({ from: 1950, to: 3050 });
  await viewer.press("Escape", "ArrowDown", "f");
  expect(await viewer.window()).toMatchObject({ from: 2390, to: 2610 });
  await viewer.press("Escape");
  await expect(page.getByLabel("At the cursor")).toContainText("Arrow keys");
  await viewer.press("f");
  await expect.poll(async () => (await viewer.window()).to).toBeGreaterThanOrEqual(end_cycle);
  expect((await viewer.window()).from).toBeLessThanOrEqual(begin_cycle);
  await viewer.press("Escape");
  await expect.poll(() => page.url()).not.toContain("wave=");
});

test("the overview scrolls by keys, down to waits with their addresses", async ({
  viewer,
  page,
}) => {
  const [{ wait, load }] = json("report", EXAMPLE).dispatches[0].waits;
  await viewer.open(EXAMPLE);
  const scrolled = () => page.locator("main").evaluate((main) => main.scrollTop);
  await viewer.press("PageDown");
  await expect.poll(scrolled).toBeGreaterThan(400);
  const rows = viewer.card("Costliest waits").locator("tbody tr");
  await expect(rows.first()).toContainText(hex(wait.address));
  await expect(rows.nth(1)).toContainText(hex(load.address));
});
