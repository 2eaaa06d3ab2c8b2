import { expect, hex, percent, test, whole } from "./support/viewer.js";
import { json, simulated } from "./support/wavesight.js";

const PATHS = [simulated("before"), simulated("after")];

test("two captures are compared as by the command line, side by side", async ({ viewer, page }) => {
  const [pair] = json("diff", ...PATHS).dispatches;
  const { time_cycles: time, wave_life_cycles: life, instructions } = pair;
  await viewer.open(PATHS);
  await expect(viewer.card("Verdict")).toContainText(
    `B is fasterkernel time -${percent(1 - time.after / time.before)} ± ${percent(time.noise / time.before)}`,
  );
  await expect(viewer.card("Verdict")).toContainText(
    `Bound: LDS, unchanged. The LDS works for ${percent(pair.bound.before.shares.lds)} → `,
  );
  await expect(viewer.card("Verdict")).toContainText(
    `Newly reported: ${pair.findings_came[0].title}.`,
  );
  await expect(viewer.card("Figures").locator("td")).toContainText([
    "mean wave life",
    whole(life.before),
    whole(life.after),
  ]);

  const [{ before, after, cycles_per_wave: cycles }] = instructions;
  const selected = viewer.card("Side by side").locator("[aria-selected=true]");
  await page.getByRole("button", { name: "Next change" }).click();
  await viewer.visit(await viewer.urlWith("in_"));
  await expect(selected.locator(".side-a")).toHaveText(
    hex(before.address) + before.instruction + whole(cycles.before),
  );
  await expect(selected.locator(".side-b")).toContainText(hex(after.address) + after.instruction);

  await page.getByRole("link", { name: "Trace in B" }).click();
  await expect(viewer.instruction).toContainText(hex(after.address) + after.instruction);
  await viewer.press("1");
  await expect(viewer.card("Kernel time")).toContainText(`${whole(time.after)} cycles`);
  await expect(viewer.card("Mean wave life")).toContainText(whole(life.after));
  await viewer.button("A · before").click();
  await expect(viewer.card("Mean wave life")).toContainText(whole(life.before));
});
