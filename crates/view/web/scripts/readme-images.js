// Makes the two pictures at the head of the README from the example: docs/viewer.png and docs/report.png.

import { chromium } from "@playwright/test";
import { LAPTOP, launchOptions, settled } from "../tests/support/browser.js";
import { EXAMPLE, ROOT, run, serve } from "../tests/support/wavesight.js";

const SECTIONS = /^(Where wave time goes|Matrix pipe|Findings)/;

/** Fills the page with a terminal in the viewer's own colours. */
function showTerminal(sections) {
  const terminal = document.createElement("pre");
  terminal.style.cssText = "padding: 28px 36px; overflow: hidden; font: 22px/1.28 var(--mono)";
  for (const section of sections) {
    const [, title, rest] = /^([^:\n]*)(.*)/s.exec(section);
    const heading = Object.assign(document.createElement("b"), { textContent: title });
    heading.style.color = "var(--accent)";
    terminal.append(heading, `${rest}\n\n`);
  }
  document.body.replaceChildren(terminal);
}

const server = await serve(EXAMPLE);
const browser = await chromium.launch(launchOptions);
try {
  const page = await browser.newPage({
    viewport: LAPTOP,
    colorScheme: "dark",
    reducedMotion: "reduce",
  });
  await page.goto(server.url);
  await page.locator(".findings a").first().click();
  await page.getByLabel("Selected execution").getByText("cycle").waitFor();
  await page.mouse.move(0, 0);
  await settled(page);
  await page.screenshot({ path: `${ROOT}/docs/viewer.png` });
  const sections = run("report", EXAMPLE)
    .split("\n\n")
    .filter((section) => SECTIONS.test(section));
  await page.evaluate(showTerminal, [`$ wavesight report ${EXAMPLE}`, ...sections]);
  await page.screenshot({ path: `${ROOT}/docs/report.png` });
} finally {
  await Promise.all([browser.close(), server.stop()]);
}
