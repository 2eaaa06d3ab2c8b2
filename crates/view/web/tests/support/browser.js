import { execSync } from "node:child_process";

export const LAPTOP = { width: 1440, height: 900 };

const pathOf = (command) => execSync(`command -v ${command} || true`, { encoding: "utf8" }).trim();

export const launchOptions = {
  executablePath: pathOf("chromium"),
  args: ["--disable-gpu", "--disable-quic"],
};

/** Playwright drives a packaged Firefox through WebDriver BiDi. From 1.65 on it needs a newer one than 153. */
export const FIREFOX = {
  browserName: "firefox",
  channel: "moz-firefox",
  launchOptions: {
    executablePath: pathOf("firefox"),
    firefoxUserPrefs: { "ui.prefersReducedMotion": 1 },
  },
};

/** Waits until nothing is loading and the canvases are painted. */
export async function settled(page) {
  await page.waitForFunction(async () => {
    const isBusy = () =>
      !document.querySelector("main > *") || document.querySelector(".loading, .asking");
    for (let frames = 0; frames < 3; frames++) {
      while (isBusy()) await new Promise(requestAnimationFrame);
      await new Promise(requestAnimationFrame);
    }
    return true;
  });
}
