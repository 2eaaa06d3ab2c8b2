import { expect, hex, percent, test, whole } from "./support/viewer.js";
import { EXAMPLE, json, real, SHARED, simulated } from "./support/wavesight.js";

test("costs are in total, per wave or per hit, and all or exposed", async ({ viewer }) => {
  const {
    hotspots: [spot],
    measured_waves,
    matrix,
  } = json("report", EXAMPLE).dispatches[0];
  await viewer.open(EXAMPLE, "#view=trace");
  const cost = viewer.row(spot.address).locator(".cost");
  for (const [choice, cycles] of [
    ["Per wave", spot.cycles / measured_waves],
    ["Per hit", spot.cycles / spot.hits],
    ["Exposed", spot.ledger_cycles / spot.hits],
    ["Total", spot.ledger_cycles],
  ]) {
    await viewer.button(choice).click();
    await expect(cost).toHaveText(whole(cycles));
  }
  await expect(viewer.row(spot.address).locator(".share")).toHaveText(
    percent(spot.ledger_cycles / matrix.resident_cycles),
  );
});

test("a loop has a bracket, and a wait leads to its load", async ({ viewer }) => {
  const {
    waits: [{ wait, load }],
    loops: [loop],
  } = json("report", EXAMPLE).dispatches[0];
  await viewer.open(EXAMPLE, "#view=trace");
  await expect(viewer.listing.locator(".loop")).toHaveText(
    `loop ${hex(loop.header)}: 98.6%, 64 iterations a wave, period 1,126`,
  );
  await viewer.row(load.address).click();
  await viewer.press("h");
  await expect(viewer.instruction).toContainText(`${wait.instruction}← ${hex(load.address)}`);
  await expect(viewer.instruction.locator(".gutter i")).toHaveClass([
    "up down",
    "link up turn arrow",
  ]);
  await viewer.press("g");
  await expect(viewer.instruction).toContainText(load.instruction);
  await viewer.row(wait.address).locator(".address").click();
  await viewer.press("ArrowDown", "ArrowUp");
  await expect(viewer.instruction).toContainText(wait.instruction);
  await viewer.instruction.locator(".jump").click();
  await expect(viewer.instruction).toContainText(load.instruction);
});

test("a source line and the flame graph select their costliest instruction", async ({
  viewer,
  browserName,
}) => {
  const { instructions, calls, wave_cycles } = json("annotate", EXAMPLE);
  const costliestIn = (name) =>
    instructions
      .filter(({ source }) => source.some((frame) => frame.function.startsWith(name)))
      .toSorted((one, other) => other.cycles - one.cycles)[0];
  await viewer.open(EXAMPLE, "#view=trace");
  await viewer.source.getByRole("option").filter({ hasText: "__builtin_amdgcn_s_barrier" }).click();
  await expect(viewer.instruction).toContainText("s_barrier");
  await expect(viewer.execution).toContainText("cycle");

  const call = calls.find((call) => call.function.startsWith("multiply"));
  const box = viewer.button(`multiply ${percent(call.inclusive_cycles / wave_cycles)}`);
  await box.click();
  await expect(viewer.instruction).toContainText(hex(costliestIn("multiply").address));
  await expect(viewer.line.locator(".line-number")).toHaveText(String(call.called_from.line));
  await expect(box).toHaveAttribute("aria-current", "true");
  // Firefox's driver gives two single clicks.
  await (browserName === "firefox" ? box.dispatchEvent("dblclick") : box.dblclick());
  await expect(viewer.card("Flame graph").getByRole("button", { name: "store_lds" })).toHaveCount(
    0,
  );
});

test("cold code is folded until it is asked for", SHARED, async ({ viewer, page }) => {
  const path = real("gfx950-mxfp4-bn128-v2");
  const cold = json("annotate", path, "--unfold").instructions.filter(({ executed }) => !executed);
  await viewer.open(path, "#view=trace");
  const lines = async () =>
    Number(await viewer.listing.getByRole("option").first().getAttribute("aria-setsize"));
  const folded = await lines();
  await viewer.button("Cold code").click();
  await expect.poll(lines).toBeGreaterThan(folded);
  await viewer.button("Cold code").click();
  await expect.poll(lines).toBe(folded);
  await page.getByRole("searchbox").fill(hex(cold[5].address));
  await expect(viewer.row(cold[5].address)).toHaveClass(/cold/);
  expect(await lines()).toBeGreaterThan(folded);
});

test("a listing of 100,000 instructions has only a screenful of elements", async ({ viewer }) => {
  await viewer.open(simulated("huge"), "#view=trace");
  const rows = viewer.listing.getByRole("option");
  expect(Number(await rows.first().getAttribute("aria-setsize"))).toBeGreaterThan(100_000);
  await viewer.listing.focus();
  await viewer.press("End");
  await expect(viewer.instruction).toContainText("s_endpgm");
  await expect(viewer.instruction).toBeInViewport();
  expect(await rows.count()).toBeLessThan(50);
});

test("an instruction that runs without a trace entry is not cold", SHARED, async ({ viewer }) => {
  const path = real("gfx1200-r_2_8_16_4_4_16_4-5bc7f1");
  const { address } = json("annotate", path).instructions.find(
    ({ executed, hits }) => executed && !hits,
  );
  await viewer.open(path, `#view=trace&instruction=${hex(address)}`);
  await expect(viewer.instruction).toHaveClass("line instruction");
});
