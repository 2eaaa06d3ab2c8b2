// People keep links. These are in the form of release af88037, and must work in every later one.

import { pathToFileURL } from "node:url";
import { expect, test } from "./support/viewer.js";
import { EXAMPLE, run, simulated } from "./support/wavesight.js";

const KEPT_LINK =
  "#view=trace&dispatch=1&instruction=1:0x1848&line=./gemm.hip:82&wave=2&at=7608&cycles=7000-9000" +
  "&span=7400-8600&only_wave=2&rows=units&cost=hit&latency=exposed&sort=stall&cold=shown" +
  "&search=vmcnt&gpu_cycles=2000-3000&gpu_span=2100-2200&gpu_rows=tall&theme=dark";

test("a link with every key keeps its meaning", async ({ viewer, page }) => {
  await viewer.open(EXAMPLE, KEPT_LINK);
  await expect(viewer.instruction).toContainText("0x1848");
  await expect(viewer.line).toContainText("82");
  await expect(viewer.execution).toHaveText("Wave 2, cycle 7,560");
  await expect(page.getByLabel("Costs cover")).toHaveText("wave 2, cycles 7,400 – 8,599");
  await expect(page.locator("[aria-pressed=true]")).toHaveText([
    "Units",
    "Per hit",
    "Exposed",
    "Cold code",
    "stall",
  ]);
  await expect(page.getByRole("searchbox")).toHaveValue("vmcnt");
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
  expect(await viewer.window()).toMatchObject({ from: 7000, to: 9000 });
  await viewer.press("3");
  expect(await viewer.window()).toMatchObject({ from: 2000, to: 3000 });
  await expect(page.getByRole("button", { name: "Span of 100 cycles" })).toBeVisible();
  await expect(page.locator("[aria-pressed=true]")).toHaveText("Tall");
});

test("a link opens an HTML export too", async ({ viewer, page }, info) => {
  const file = info.outputPath("gemm.html");
  run("export", EXAMPLE, "--format", "html", "-o", file);
  const link =
    "#view=trace&instruction=0x1848&wave=2&at=7608&cycles=7000-9000&cost=wave&sort=cost" +
    "&search=s_waitcnt+vmcnt%281%29&theme=light";
  await viewer.visit(pathToFileURL(file).href + link);
  await expect(viewer.execution).toHaveText("Wave 2, cycle 7,560");
  await expect(viewer.listing.getByRole("option").first()).toContainText("31,544");
  await expect(viewer.instruction).toContainText("0x1848s_waitcnt vmcnt(1)");
  await expect(page.getByRole("searchbox")).toHaveValue("s_waitcnt vmcnt(1)");
  await expect(page.locator("html")).toHaveCSS("color-scheme", "light");
  expect(await viewer.window()).toMatchObject({ from: 7000, to: 9000 });
});

test("a link names a view and a dispatch", async ({ viewer, page }) => {
  await viewer.open(simulated("several"), "#view=overview&dispatch=3");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("third");
  await viewer.visit(`${viewer.server.url}#view=gpu&dispatch=1&gpu_cycles=2000-3000`);
  await expect(page.getByRole("combobox", { name: "Dispatch" })).toHaveValue("1");
  await expect(viewer.card("GPU")).toBeVisible();
  expect(await viewer.window()).toMatchObject({ from: 2000, to: 3000 });
});

test("a link names a side of a diff, and an instruction on either", async ({ viewer, page }) => {
  await viewer.open([EXAMPLE, simulated("hostile")], "#view=overview&capture=b");
  await expect(page.getByRole("heading", { level: 1 })).toContainText("<img");
  await viewer.open([EXAMPLE, EXAMPLE], "#view=diff&in_a=1:0x1848");
  const selected = viewer.card("Side by side").locator("[aria-selected=true]");
  await expect(selected.locator(".side-a")).toContainText("0x1848s_waitcnt vmcnt(1)");
  await viewer.visit(`${viewer.server.url}#view=diff&in_b=1:0x1860`);
  await expect(selected.locator(".side-b")).toContainText("0x1860s_waitcnt lgkmcnt(0)");
});
