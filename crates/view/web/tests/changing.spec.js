// A capture that is recorded again while its page is open.

import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "./support/viewer.js";
import { EXAMPLE, ROOT } from "./support/wavesight.js";

const TRACE = "simulated_4000_shader_engine_0_1.att";

test("the page names a trace that has changed, and shows no figure of it", async ({ viewer }) => {
  const folder = test.info().outputPath("gemm");
  cpSync(join(ROOT, EXAMPLE), folder, { recursive: true });
  await viewer.open(folder);
  await expect(viewer.card("Health")).toContainText("The capture is sound");

  writeFileSync(join(folder, TRACE), "");
  await viewer.press("2");
  await expect(viewer.alert).toContainText(`${TRACE}: it changed while it was open`);
  await viewer.press("1");
  await expect(viewer.page.getByRole("main")).toContainText(TRACE);
  await expect(viewer.card("Health")).toHaveCount(0);
  await viewer.visit(viewer.server.url);
  await expect(viewer.page.getByRole("main")).toContainText(TRACE);

  // The browser logs each refusal.
  viewer.expectedErrors = /409|changed while it was open/;
});
