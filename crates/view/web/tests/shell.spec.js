// What is around the views: loading, the history, the picker, restarts and the notes of an export.

import { once } from "node:events";
import { chmodSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { settled } from "./support/browser.js";
import { expect, test } from "./support/viewer.js";
import { EXAMPLE, run, serveWith, simulated } from "./support/wavesight.js";

const LOST_SERVER = /403|net::ERR_|Another server has/;

test("the page comes in one request, and Back keeps its scroll and theme", async ({
  viewer,
  page,
}) => {
  const asked = [];
  page.on("request", (request) => request.url().startsWith("http") && asked.push(request.url()));
  await page.setViewportSize({ width: 1024, height: 500 });
  await viewer.open(EXAMPLE);
  expect(asked.filter((url) => !url.includes("/api/"))).toEqual([viewer.server.url]);

  const scroll = () => page.getByRole("main").evaluate((main) => main.scrollTop);
  const link = viewer.card("Loops").getByRole("link").first();
  await link.scrollIntoViewIfNeeded();
  const before = await scroll();
  expect(before).toBeGreaterThan(0);
  await link.click();
  await expect(viewer.instruction).toBeVisible();
  await viewer.press("l");
  await page.goBack();
  await expect.poll(scroll).toBe(before);
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
});

test("the picker takes the keys only until a choice is made, and fits a narrow window", async ({
  viewer,
  page,
}) => {
  await page.setViewportSize({ width: 640, height: 700 });
  await viewer.open(simulated("several"));
  const picker = page.getByRole("combobox", { name: "Dispatch" });
  const { x, width } = await picker.boundingBox();
  expect(width).toBeGreaterThan(360);
  expect(x + width).toBeLessThanOrEqual(640);

  await picker.focus();
  await picker.selectOption("3");
  await viewer.press("d");
  await expect(picker).toHaveValue("3");
  await picker.focus();
  await viewer.press("l", "2", "ArrowUp", "ArrowUp");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("first");
  await expect(page.locator("html")).toHaveAttribute("data-theme", "system");
});

test("an open page goes on after a restart, under a new token", async ({ viewer, page }, info) => {
  const options = { state: info.outputPath("state") };

  const restart = async (path) => {
    await viewer.servers.at(-1)?.stop();
    viewer.servers.push(await serveWith(options, path));
    return viewer.servers.at(-1);
  };
  const first = await restart(EXAMPLE);
  options.port = new URL(first.url).port;
  const secret = join(options.state, "wavesight/viewer-secret");
  expect(statSync(secret).mode & 0o777).toBe(0o600);
  await viewer.visit(`${first.url}#instruction=0x1848`);

  const second = await restart(EXAMPLE);
  expect((await fetch(`${first.url}api/status`)).status).toBe(403);
  await page.keyboard.press("2");
  await viewer.urlWith(second.url);
  await expect(viewer.instruction).toContainText("0x1848");
  await settled(page);

  await restart(simulated("fast"));
  await page.keyboard.press("3");
  await expect(viewer.alert).toContainText("open the URL that it printed");
  await page.reload();
  await expect(page.locator("body")).toContainText("prints a new URL in its terminal");

  chmodSync(secret, 0o644);
  const exposed = await restart(EXAMPLE);
  expect(await (await fetch(exposed.url)).text()).toContain('name="key" content=""');
  await exposed.stop();
  expect(await exposed.complaint).toContain("other users have access to it");
  viewer.expectedErrors = LOST_SERVER;
});

test("an open page does not follow another program that has its port", async ({ viewer, page }) => {
  await viewer.open(EXAMPLE);
  const { port, pathname } = new URL(viewer.server.url);
  await viewer.server.stop();
  const asked = [];
  const other = createServer(({ url }, reply) => {
    asked.push(url);
    reply
      .writeHead(url.startsWith(pathname) ? 403 : 200, { "wavesight-run": "name proof" })
      .end("{}");
  });
  await once(other.listen(port, "127.0.0.1"), "listening");
  try {
    await page.keyboard.press("2");
    await expect(viewer.alert.first()).toContainText("Another server has this port");
    expect(new Set(asked.map((url) => url.startsWith(pathname)))).toEqual(new Set([true]));
  } finally {
    other.close().closeAllConnections();
  }
  viewer.expectedErrors = LOST_SERVER;
});

test("an export says what it lacks, and offers none of that", async ({ viewer, page }, info) => {
  const file = info.outputPath("part.html");
  run("export", simulated("slow"), "--format", "html", "-o", file);
  await viewer.visit(pathToFileURL(file).href);
  const note = page.getByRole("note");
  await expect(note).toContainText(/leaves out engine \d; waves /);
  const ranges = (await note.textContent()).match(/waves (.*) \(/)[1].split(", ");
  const lacks = (wave) =>
    ranges.some((range) => {
      const [first, last = first] = range.split("–").map(Number);
      return first <= wave && wave <= last;
    });
  const links = await viewer
    .card("Wave durations")
    .locator(".axis a")
    .evaluateAll((all) => all.map((one) => [Number(one.text.match(/wave (\d+)/)[1]), !one.href]));
  expect(links).toEqual(links.map(([wave]) => [wave, lacks(wave)]));
  expect(links.some(([, isDisabled]) => isDisabled)).toBe(true);
  await viewer.press("?");
  await expect(page.getByRole("dialog")).toContainText("Measure a span");
  await expect(page.getByRole("dialog")).not.toContainText(/limit the costs|Diff|All dispatches/);
});
