// The main paths through the viewer on the example and on real captures, against the command line.

import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, hex, percent, test, whole } from "./support/viewer.js";
import { EXAMPLE, json, real, run, SHARED } from "./support/wavesight.js";

const CAPTURES = {
  example: EXAMPLE,
  gfx950: real("gfx950-mxfp4-bn128-v2"),
  gfx12: real("gfx1201-r_2_8_16_4_4_16_4-97c2dc"),
};

const total = (parts) => Object.values(parts).reduce((sum, cycles) => sum + cycles);

async function expectOverview(viewer, report) {
  const pipe = report.matrix ?? report.valu;
  const [loop] = report.loops;
  await expect(viewer.page.getByRole("heading", { level: 1 })).toHaveText(report.kernel);
  await expect(viewer.card("Health")).toContainText("The capture is sound");
  await expect(viewer.card("Mean wave life")).toContainText(
    whole(report.wave_cycles / report.measured_waves),
  );
  await expect(viewer.card(report.matrix ? "Matrix pipe busy" : "VALU busy")).toContainText(
    percent(pipe.utilisation),
  );
  await expect(viewer.card("Findings").getByRole("heading", { level: 3 })).toHaveText(
    report.findings.map(({ title }) => title),
  );
  const { issuing, stalled, waiting, idle } = report.split_cycles;
  await expect(viewer.card("Where wave time goes").locator(".number")).toHaveText(
    [total(issuing), total(stalled), total(waiting), idle].map((cycles) =>
      percent(cycles / report.wave_cycles),
    ),
  );
  const ledger = viewer.page.getByRole("region", { name: /^(Matrix pipe|VALU)$/ });
  await expect(ledger.locator("td").nth(2)).toHaveText(
    percent(Math.max(...Object.values(pipe.idle_cycles)) / pipe.resident_cycles),
  );
  const { mean, median, p95 } = loop.period_cycles;
  await expect(viewer.card("Loops").locator("td")).toContainText([
    hex(loop.header),
    percent(loop.share),
    whole(mean),
    whole(median),
    whole(p95),
  ]);
  const bins = await viewer
    .card("Wave durations")
    .locator(".histogram a")
    .evaluateAll((bars) => bars.map((bar) => Number.parseInt(bar.title, 10)));
  expect(total(bins)).toBe(report.measured_waves);
}

/** Follows a finding to its instruction, and then goes from the timeline back to the listing. */
async function expectLinkedPanes(viewer, report) {
  const { title, place } = report.findings.find((finding) => finding.place);
  await viewer.page.getByRole("link", { name: title }).click();
  await expect(viewer.instruction).toContainText(hex(place.address) + place.instruction);
  await expect(viewer.execution).toContainText("cycle");
  const [frame] = place.source;
  if (frame) await expect(viewer.line.locator(".line-number")).toHaveText(String(frame.line));
  else await expect(viewer.card("Source")).toContainText("No line table");

  await viewer.press("f");
  await expect
    .poll(async () => (await viewer.window()).length)
    .toBeLessThan(report.wave_cycles / report.measured_waves / 2);
  const execution = await viewer.execution.textContent();
  const { from, length } = await viewer.window();
  const point = await viewer.pointOf(from + length / 2, viewer.selectedTrack);
  await viewer.press("Escape");
  await expect(viewer.instruction).toHaveCount(0);
  await viewer.page.mouse.click(...point);
  await expect(viewer.instruction).toContainText(hex(place.address));
  await expect(viewer.execution).toHaveText(execution);
}

for (const [name, path] of Object.entries(CAPTURES)) {
  test.describe(name, path === EXAMPLE ? {} : SHARED, () => {
    let report;
    test.beforeAll(() => {
      [report] = json("report", path).dispatches;
    });

    test("shows the report's figures, and links the panes", async ({ viewer }) => {
      await viewer.open(path);
      await expectOverview(viewer, report);
      await expectLinkedPanes(viewer, report);
    });

    test("zooms, searches and sorts, and a URL restores it all", async ({ viewer, page }) => {
      const [hotspot] = report.hotspots;
      await viewer.open(path, "#view=trace");
      const all = await viewer.window();
      await viewer.press("w", "w");
      expect((await viewer.window()).length).toBeLessThan(0.7 * all.length);

      await viewer.button("cycles").click();
      const first = viewer.listing.getByRole("option").first();
      await expect(first.locator(".number")).toContainText([
        percent(hotspot.share),
        whole(hotspot.cycles),
        whole(hotspot.hits),
        hex(hotspot.address),
      ]);

      const [mnemonic] = hotspot.instruction.split(" ");
      const matches = json("annotate", path, "--unfold").instructions.filter((row) =>
        row.instruction.includes(mnemonic),
      );
      await viewer.press("/");
      await page.keyboard.insertText(mnemonic);
      await viewer.press("Enter");
      await expect(page.getByLabel("Matches")).toHaveText(`1 of ${matches.length}`);
      await expect(viewer.instruction).toContainText(hex(hotspot.address));
      await expect(viewer.execution).toContainText("cycle");
      await viewer.button("Units").click();

      const url = await viewer.urlWith("rows=units");
      const before = [await viewer.window(), await viewer.execution.textContent()];
      await viewer.visit(url);
      await expect(viewer.execution).toHaveText(before[1]);
      expect(await viewer.window()).toEqual(before[0]);
      await expect(first).toHaveAttribute("aria-selected", "true");
      await expect(page.getByRole("searchbox")).toHaveValue(mnemonic);
      await expect(page.getByRole("img", { name: "Timeline by unit" })).toBeVisible();
    });

    test("is exported as a file that works without a server", async ({ viewer, page }, info) => {
      const file = info.outputPath("report.html");
      run("export", path, "--format", "html", "-o", file);
      const files = [];
      page.on(
        "request",
        (request) => /^(file|http)/.test(request.url()) && files.push(basename(request.url())),
      );
      await viewer.visit(pathToFileURL(file).href);
      await expectOverview(viewer, report);
      await expectLinkedPanes(viewer, report);
      const { from } = await viewer.window();
      await viewer.press("d");
      expect((await viewer.window()).from).toBeGreaterThan(from);
      await viewer.press("t");
      const { begin_cycle } = report.loops[0].typical_iteration;
      await expect(viewer.execution).toContainText(`cycle ${whole(begin_cycle)}`);
      await viewer.press("0", "3");
      await expect(viewer.card("GPU")).toContainText(`${whole(report.launched_waves)} waves on`);
      // Firefox does not report the file itself.
      expect(files.filter((name) => name !== "report.html")).toEqual([]);
    });
  });
}
