// What the page says of source text, and of folders that lack wave files.

import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, numbersIn, test } from "./support/viewer.js";
import { EXAMPLE, json, ROOT, run } from "./support/wavesight.js";

/** Exports the example as `ui`, and gives the folder. @param {string} parent */
function exportExample(parent) {
  run("export", EXAMPLE, "--format", "ui", "-o", parent);
  return join(parent, "ui_output_agent_4000_dispatch_1");
}

test("text that fails the MD5 is not shown against costs", async ({ viewer }, info) => {
  const capture = info.outputPath("capture");
  mkdirSync(capture, { recursive: true });
  cpSync(join(ROOT, EXAMPLE), capture, { recursive: true });
  const source = join(capture, "gemm.hip");
  writeFileSync(source, "// added\n".repeat(4) + readFileSync(source, "utf8"));
  await viewer.open(capture, "#view=trace");
  await expect(viewer.card("Source")).toContainText("does not match the line table's MD5");
  await expect(viewer.source).toContainText("s_waitcnt");
  await expect(viewer.source).not.toContainText("store_lds(");
});

test("text without an MD5 is marked unchecked", async ({ viewer }, info) => {
  const folder = exportExample(info.outputPath("out"));
  const code = join(folder, "code.json");
  writeFileSync(code, readFileSync(code, "utf8").replaceAll("source_md5", "unknown"));
  await viewer.open(folder, "#view=trace");
  await expect(viewer.card("Source").getByText("This text is unchecked")).toBeVisible();
  await expect(viewer.source).toContainText("__builtin_amdgcn");
});

test("a folder that lacks wave files gives a line its share of all waves", async ({
  viewer,
}, info) => {
  const folder = exportExample(info.outputPath("out"));
  const waves = readdirSync(folder).filter((name) => name.includes("_wv"));
  for (const name of waves.slice(1)) rmSync(join(folder, name));
  const [whole] = json("report", EXAMPLE).dispatches;
  await viewer.open(folder);
  const cell = viewer.card("Costliest source lines").locator("td").first();
  const [share] = numbersIn(await cell.textContent());
  expect(share).toBeCloseTo((100 * whole.source.lines[0].self_cycles) / whole.wave_cycles, 0);
});
