// These tests need browsers and the real captures, so `cargo test` leaves them to .ci/web.

import { defineConfig } from "@playwright/test";
import { FIREFOX, LAPTOP, launchOptions } from "./tests/support/browser.js";

export default defineConfig({
  testDir: "tests",
  workers: 1,
  forbidOnly: true,
  reporter: "list",
  timeout: 120_000,
  expect: { timeout: 30_000 },
  use: { viewport: LAPTOP },
  projects: [
    { name: "chromium", use: { launchOptions, contextOptions: { reducedMotion: "reduce" } } },
    { name: "firefox", use: FIREFOX },
  ],
});
