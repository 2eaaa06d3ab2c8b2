// The diff of two captures or of two dispatches of a sweep: its links, and the selection across views.

import { cpSync, readdirSync, readFileSync, truncateSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { settled } from "./support/browser.js";
import { expect, hex, test, whole } from "./support/viewer.js";
import { EXAMPLE, json, ROOT, real, run, SHARED, simulated } from "./support/wavesight.js";

/** Copies a simulated capture to `name` in the test's own folder. */
function copy(capture, name) {
  const folder = test.info().outputPath(name);
  cpSync(resolve(ROOT, capture), folder, { recursive: true });
  return folder;
}

const twoTraces = () => [
  copy(simulated("slow"), "old/trace"),
  copy(simulated("fast"), "new/trace"),
];
const selectedPair = (viewer) => viewer.card("Side by side").locator("[aria-selected=true]");
const movedInstruction = ({ instructions }) =>
  instructions.find(({ before, after }) => before && after && before.address !== after.address);

test("the selection passes between the diff and both traces", async ({ viewer, page }) => {
  const paths = [copy(simulated("before"), "old/trace"), copy(simulated("after"), "new/trace")];
  const [pair] = json("diff", ...paths).dispatches;
  const { before, after } = movedInstruction(pair);
  await page.setViewportSize({ width: 1024, height: 700 });
  await viewer.open(paths);
  const selected = selectedPair(viewer);
  const next = page.getByRole("button", { name: "Next change" });
  const place = await next.boundingBox();
  await next.click();
  await expect(page.getByRole("link", { name: "Trace in A" })).toBeVisible();
  expect(await next.boundingBox()).toEqual(place);

  const row = viewer
    .card("By instruction")
    .getByRole("row", { name: `${hex(before.address)} ${hex(after.address)}` });
  await row.getByRole("link").click();
  await expect(selected.locator(".side-b")).toContainText(hex(after.address));
  await viewer.press("2");
  await expect(viewer.instruction).toContainText(hex(before.address) + before.instruction);
  await viewer.button("B · new/trace").click();
  await expect(viewer.instruction).toContainText(hex(after.address) + after.instruction);
  await page.getByRole("link", { name: "Diff", exact: true }).click();
  await expect(selected.locator(".side-a")).toContainText(hex(before.address));

  const [{ mnemonic }] = pair.kinds;
  await viewer.card("By kind of instruction").getByRole("link").first().click();
  await expect(page.getByRole("searchbox")).toHaveValue(`"${mnemonic}"`);
  await viewer.press("/", "Enter");
  await expect(selected).toContainText(mnemonic);
  await expect(page.getByLabel("Matches")).toContainText("1 of ");
  await page.getByRole("searchbox").fill(`1:0x0000${after.address.toString(16)}`);
  await expect(page.locator(".pair.found .side-b", { hasText: hex(after.address) })).toBeVisible();
});

test("A, B and A again is the same place", async ({ viewer, page }) => {
  const place = "instruction=0x101c&wave=1&at=1380&cycles=1000-2000&span=1100-1500";
  await viewer.open([simulated("nested"), EXAMPLE], `#view=trace&${place}`);
  await page.getByRole("button", { name: /^B · / }).click();
  await expect(viewer.listing).toContainText("v_mfma");
  await page.getByRole("button", { name: /^A · / }).click();
  await expect(viewer.execution).toHaveText("Wave 1, cycle 1,380");
  await viewer.urlWith(place);
});

test("an export's labels name no folder far above a capture", () => {
  const paths = [copy(EXAMPLE, "one-user/work/trace"), copy(EXAMPLE, "other-user/work/trace")];
  const file = test.info().outputPath("diff.html");
  run("export", ...paths, "--format", "html", "-o", file);
  expect(readFileSync(file, "utf8").includes("-user/")).toBe(false);
});

test("Next change stops at no line that is the same in both", async ({ viewer, page }) => {
  await viewer.open([EXAMPLE, EXAMPLE]);
  await page.getByRole("button", { name: "Next change" }).click();
  await expect(viewer.alert).toContainText("There is no change.");
  await expect(selectedPair(viewer)).toHaveCount(0);
});

test("two captures are exported as their diff, each under its own name", async ({
  viewer,
  page,
}, info) => {
  const [paths, file] = [twoTraces(), info.outputPath("diff.html")];
  const [pair] = json("diff", ...paths).dispatches;
  run("export", ...paths, "--format", "html", "-o", file);
  expect(readFileSync(file, "utf8")).not.toContain(info.outputDir);
  await viewer.visit(pathToFileURL(file).href);
  const lives = [pair.wave_life_cycles.before, pair.wave_life_cycles.after].map(whole);
  expect(lives[0]).not.toBe(lives[1]);
  await expect(viewer.card("Figures").locator("td")).toContainText(["mean wave life", ...lives]);
  await page.getByRole("button", { name: "Next change" }).click();
  await page.getByRole("link", { name: "Trace in B" }).click();
  await expect(viewer.instruction).toContainText(hex(pair.instructions[0].after.address));
  await viewer.press("1");
  await expect(viewer.card("Mean wave life")).toContainText(lives[1]);
  await viewer.button("A · old/trace").click();
  await expect(viewer.card("Mean wave life")).toContainText(lives[0]);
});

test("a sweep is a table to search and sort, and any two of it compare", async ({
  viewer,
  page,
}, info) => {
  const paths = [copy(simulated("before"), "sweep/v0"), copy(simulated("after"), "sweep/v1")];
  const cut = copy(simulated("fast"), "sweep/damaged");
  const files = readdirSync(cut, { recursive: true });
  truncateSync(
    join(
      cut,
      files.find((name) => name.endsWith(".out")),
    ),
    100,
  );
  const [pair] = json("diff", ...paths).dispatches;
  await viewer.open(info.outputPath("sweep"));
  const rows = viewer.card("Dispatches").locator("tbody tr");
  const folders = rows.locator("td:nth-child(2)");
  await expect(folders).toHaveText([/^v0/, /^v1/, /^damaged/]);
  await expect(rows.first()).toContainText(
    `${pair.before.target}${whole(pair.time_cycles.before)}`,
  );
  await expect(rows.locator("td:last-child")).toHaveText(["sound", "sound", /problem/]);
  await viewer.button("cycles").click();
  await expect(folders).toHaveText([/^damaged/, /^v1/, /^v0/]);
  await page.getByRole("searchbox").fill("SOUND gfx");
  await expect(folders).toHaveText([/^v1/, /^v0/]);

  await rows.last().getByRole("button", { name: "A" }).click();
  await rows.first().getByRole("button", { name: "B" }).click();
  await page.getByRole("link", { name: /^Compare v0.* with v1/ }).click();
  await viewer.visit(await viewer.urlWith("view=diff"));
  await expect(viewer.card("Verdict")).toContainText("B is faster");
  const lives = [pair.wave_life_cycles.before, pair.wave_life_cycles.after].map(whole);
  await expect(viewer.card("Figures").locator("td")).toContainText(["mean wave life", ...lives]);
  await expect(viewer.card("Health")).toHaveCount(0);
  await viewer.press("1");
  await expect(viewer.card("Health")).toContainText("Its folder is sound");
  await expect(viewer.card("Mean wave life")).toContainText(lives[0]);
  await page.getByRole("button", { name: /^B · v1/ }).click();
  await settled(page);
  await expect(viewer.card("Mean wave life")).toContainText(lives[1]);
  await expect(page.locator("option:checked")).toHaveText(/^v1.* · gfx\d+ · Dispatch /);

  const file = info.outputPath("one.html");
  run("export", info.outputPath("sweep"), "--format", "html", "-o", file);
  expect(readFileSync(file, "utf8")).not.toContain(info.outputDir);
  await viewer.visit(pathToFileURL(file).href);
  await expect(page.getByRole("banner")).toContainText("Exported from sweep/v0");
  await expect(page.getByRole("note")).toContainText("2 more dispatches");
});

test("no source line of the summary is cut at 1,280 pixels", SHARED, async ({ viewer, page }) => {
  await page.setViewportSize({ width: 1280, height: 800 });
  await viewer.open(["gfx950-mxfp4-m128-v0", "gfx950-mxfp4-m128-v1"].map(real));
  for (const name of ["Figures", "By source line", "By instruction"]) {
    const card = viewer.card(name);
    await expect(card).toContainText(/gemm_afp4wfp4\.py:\d+/);
    expect(await card.evaluate((node) => node.scrollWidth - node.clientWidth), name).toBe(0);
  }
  // Sixteen more are `buffer_load_dwordx4`.
  await page.getByRole("searchbox").fill('"buffer_load_dword"');
  await expect(page.getByLabel("Matches")).toHaveText("4 found");
});

test("two dispatches of one folder compare, even of different kernels", async ({ viewer }) => {
  const path = simulated("several");
  const [pair] = json("diff", path, path, "--dispatch", "1", "--dispatch-b", "3").dispatches;
  await viewer.open(path, "#view=diff&pair_a=1&pair_b=3");
  await expect(viewer.card("Verdict")).toContainText("first → third");
  await expect(viewer.card("Verdict")).toContainText(
    `B · dispatch 3: ${whole(pair.after.time.cycles)} cycles`,
  );
  await viewer.visit(`${viewer.server.url}#dispatch=2&pair_a=1&pair_b=3`);
  await viewer.press("4", "1");
  await expect(viewer.page.getByRole("heading", { level: 1 })).toHaveText("second");
});
