import { execSync } from "node:child_process";

export const LAPTOP = { width: 1440, height: 900 };

export const launchOptions = {
  executablePath: execSync("command -v chromium", { encoding: "utf8" }).trim(),
  args: ["--disable-gpu", "--disable-quic"],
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
