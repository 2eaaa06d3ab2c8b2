// Makes the two pictures at the head of the README from the example. It needs pngquant, and looks
// best with the fonts Inter and JetBrains Mono.

import { execFileSync } from "node:child_process";
import { chromium } from "@playwright/test";
import { LAPTOP, launchOptions, settled } from "../tests/support/browser.js";
import { EXAMPLE, ROOT, run, serve } from "../tests/support/wavesight.js";

const SECTIONS = /^\S*(gemm|Findings|Where wave time goes)/;

/** Fills the page with a terminal that shows `text` and its colours. */
function showTerminal(text) {
  const colours = { 2: "faint", 31: "bad", 32: "good", 33: "vmem", 34: "accent", 36: "valu" };
  const terminal = document.createElement("pre");
  terminal.style.cssText = "padding: 30px 40px; font: 22px/1.55 var(--mono)";
  let codes = [];
  for (const piece of `0m${text}`.split("\x1b[")) {
    const [, code, words] = /^(\d+)m(.*)/s.exec(piece);
    codes = code === "0" ? [] : [...codes, code];
    const span = Object.assign(document.createElement("span"), { textContent: words });
    span.style.color = `var(--${colours[codes.findLast((code) => code in colours)] ?? "text"})`;
    span.style.fontWeight = codes.includes("1") ? 700 : 400;
    terminal.append(span);
  }
  document.body.replaceChildren(terminal);
}

async function save(page, name) {
  const input = await page.screenshot();
  execFileSync("pngquant", ["--nofs", "--force", "--output", `${ROOT}/docs/${name}.png`, "-"], {
    input,
  });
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
  await save(page, "viewer");
  process.env.CLICOLOR_FORCE = "1";
  const all = run("report", EXAMPLE).split("\n\n");
  const toFirstFinding = (section) => section.split(/\n {2}\S*2\. /)[0];
  const sections = all.filter((section) => SECTIONS.test(section)).map(toFirstFinding);
  await page.evaluate(showTerminal, `$ wavesight report ${EXAMPLE}\n…\n${sections.join("\n\n")}`);
  await save(page, "report");
} finally {
  await Promise.all([browser.close(), server.stop()]);
}
