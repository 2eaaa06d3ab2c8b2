// Writes screenshots of every view in both themes to screenshots/, for looking at.
// Usage: node scripts/screenshots.js [PATH [OTHER_PATH]], with paths from the repository's root.

import { basename } from "node:path";
import { chromium } from "@playwright/test";
import { LAPTOP, launchOptions, settled } from "../tests/support/browser.js";
import { EXAMPLE, serve } from "../tests/support/wavesight.js";

const paths = process.argv.length > 2 ? process.argv.slice(2) : [EXAMPLE];

/** Each is reached from the one before by these keys. */
const VIEWS = {
  overview: ["1"],
  dispatch: ["2"],
  iteration: ["t", "h"],
  units: ["u"],
  gpu: ["3"],
  ...(paths.length > 1 && { diff: ["4"] }),
  help: ["?"],
};

const server = await serve(...paths);
const browser = await chromium.launch(launchOptions);
try {
  for (const colorScheme of ["light", "dark"]) {
    const page = await browser.newPage({ viewport: LAPTOP, colorScheme, reducedMotion: "reduce" });
    page.on("pageerror", console.error);
    await page.goto(server.url);
    await settled(page);
    for (const [view, keys] of Object.entries(VIEWS)) {
      for (const key of keys) {
        await page.keyboard.press(key);
        await settled(page);
      }
      await page.screenshot({
        path: `screenshots/${basename(paths[0])}-${view}-${colorScheme}.png`,
      });
    }
  }
} finally {
  await Promise.all([browser.close(), server.stop()]);
}
