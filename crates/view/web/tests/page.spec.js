// What all views share: dispatches, URLs, themes, help, and the states in which there is nothing to show.

import { pathToFileURL } from "node:url";
import { expect, test } from "./support/viewer.js";
import { EXAMPLE, json, run, serve, simulated } from "./support/wavesight.js";

test("the picker starts at the costliest dispatch, and Back returns to it", async ({
  viewer,
  page,
}) => {
  await viewer.open(simulated("several"));
  const kernel = page.getByRole("heading", { level: 1 });
  await expect(kernel).toHaveText("second");
  await page.getByRole("combobox", { name: "Dispatch" }).selectOption("3");
  await expect(kernel).toHaveText("third");
  await viewer.urlWith("#dispatch=3");
  await page.goBack();
  await expect(kernel).toHaveText("second");
});

test("a mangled link shows what can be shown, and says what cannot", async ({ viewer, page }) => {
  // Hints leave after a few seconds, which a busy machine could miss.
  await page.addInitScript(() =>
    addEventListener("animationend", (event) => event.stopPropagation(), true),
  );
  await viewer.open(EXAMPLE, "#view=trace");
  const all = await viewer.window();
  const mangled =
    "#view=trace&dispatch=99&instruction=0x4&cycles=9-1&span=%&sort=__proto__&at=-1&wave=x&capture=b";
  await viewer.visit(viewer.server.url + mangled);
  await expect(viewer.alert).toContainText(["no dispatch 99", "no instruction at 0x4"]);
  expect(await viewer.window()).toEqual(all);
  await viewer.visit(
    `${viewer.server.url}#view=trace&wave=99&only_wave=98&at=5&line=nowhere:3&cycles=1-999999999999999`,
  );
  await expect(viewer.alert.filter({ hasText: /99/ })).toHaveCount(1);
  await expect(viewer.alert.filter({ hasText: /98/ })).toHaveCount(1);
  await expect(viewer.row(0x1848)).toContainText("252,352");
  expect(await viewer.window()).toEqual(all);
  // The browser logs the server's refusals of those waves.
  viewer.expectedErrors = /status of 400/;
});

test("the theme follows the system until it is chosen, on the canvas too", async ({
  viewer,
  page,
  browserName,
}) => {
  test.skip(browserName === "firefox", "its driver cannot change the system's theme");
  await viewer.open(EXAMPLE, "#view=trace");
  const { x, y } = await page.locator("canvas").boundingBox();
  const ruler = () => viewer.colours([x + 1, y + 1], 1);
  expect(await ruler()).toEqual(["255,255,255"]);
  await page.emulateMedia({ colorScheme: "dark" });
  await expect.poll(ruler).toEqual(["23,26,33"]);
  await viewer.press("l");
  await expect.poll(ruler).toEqual(["255,255,255"]);
  await viewer.urlWith("theme=light");
});

test("the help sheet opens and closes by keyboard", async ({ viewer, page }) => {
  await viewer.open(EXAMPLE);
  await viewer.press("?");
  await expect(page.getByRole("dialog")).toContainText("TTypical iteration");
  await viewer.press("Escape");
  await expect(page.getByRole("dialog")).toBeHidden();
});

test("a kernel whose name is markup is text in every view, and in the export", async ({
  viewer,
  page,
}, info) => {
  const path = simulated("hostile");
  const { kernel } = json("report", path).dispatches[0];
  expect(kernel).toContain("<img src=x onerror=");
  const file = info.outputPath("hostile.html");
  run("export", path, "--format", "html", "-o", file);
  await viewer.open([path, path]);
  await expect(viewer.card("Verdict")).toContainText(kernel);
  for (const url of [viewer.server.url, pathToFileURL(file).href]) {
    await viewer.visit(`${url}#view=overview`);
    await expect(page.getByRole("heading", { level: 1 })).toHaveText(kernel);
    await expect(page.getByRole("combobox", { name: "Dispatch" })).toContainText(kernel);
    await viewer.press("2");
    await viewer.listing.evaluate((list) => list.scrollTo(0, 0));
    await expect(viewer.listing.getByRole("option").first()).toHaveText(kernel);
    await expect(page.locator("img")).toHaveCount(0);
  }
});

test("requests without the token are refused", async ({ page }) => {
  const server = await serve(EXAMPLE);
  const { origin } = new URL(server.url);
  const statuses = [];
  for (const url of [
    `${origin}/`,
    `${origin}/api/capture`,
    `${origin}/wrong/api/capture`,
    `${server.url}api/capture`,
  ]) {
    statuses.push((await page.goto(url)).status());
  }
  await server.stop();
  expect(statuses).toEqual([403, 403, 403, 200]);
});

test("an empty capture says why it is empty, in every view", async ({ viewer }) => {
  await viewer.open(simulated("empty"));
  const { health } = await (await fetch(`${viewer.server.url}api/capture`)).json();
  for (const key of ["1", "2", "3"]) {
    await viewer.press(key);
    await expect(viewer.card("Health")).toContainText("The capture has no instructions");
    await expect(viewer.card("Health").getByText(health.findings[0].remedy)).toBeVisible();
  }
});

test("loading shows its progress", async ({ viewer, page }) => {
  await viewer.open(EXAMPLE);
  const work = { stage: "report", done_bytes: 250e6, total_bytes: 1e9 };
  await page.route("**/api/status?", (route) =>
    route.fulfill({ json: { paths: [EXAMPLE], labels: ["gemm"], work } }),
  );
  const held = new Promise((resolve) => page.route("**/api/capture?*", resolve));
  await page.reload();
  await expect(page.getByRole("status")).toHaveText("Decoding the capture250 of 1,000 MB");
  await (await held).continue();
  await expect(viewer.card("Findings")).toBeVisible();
});

test("a lost server is reported, and the page goes on when it is back", async ({
  viewer,
  page,
  context,
}) => {
  await viewer.open(EXAMPLE);
  await context.setOffline(true);
  await page.keyboard.press("2");
  await expect(viewer.alert).toContainText("The server is not answering");
  await context.setOffline(false);
  await expect(viewer.row(0x1848)).toBeVisible();
  await expect(viewer.alert).toHaveCount(0);
  await viewer.server.stop();
  await page.keyboard.press("3");
  await expect(viewer.alert).toContainText("The server is not answering");
  await page.close();
  viewer.expectedErrors = /net::ERR_/;
});
