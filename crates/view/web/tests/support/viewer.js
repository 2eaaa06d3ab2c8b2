// The page as the tests see it. Every test fails if the page logs an error or asks another host.

import { test as base, expect } from "@playwright/test";
import { settled } from "./browser.js";
import { serve } from "./wavesight.js";

export { expect };

export const hex = (address) => `0x${address.toString(16)}`;
export const whole = (value) => Math.round(value).toLocaleString("en-US");
export const percent = (share) => `${(100 * share).toFixed(1)}%`;
export const numbersIn = (text) =>
  text.match(/\d[\d,.]*/g).map((one) => Number(one.replaceAll(",", "")));

class Viewer {
  errors = [];
  /** A pattern for the errors that a test causes. They can still come after its last line. */
  expectedErrors = null;
  servers = [];

  constructor(page) {
    this.page = page;
    this.listing = page.getByRole("listbox", { name: "Instructions", exact: true });
    this.source = page.getByRole("listbox", { name: "Source lines" });
    this.instruction = this.listing.locator("[aria-selected=true]");
    this.line = this.source.locator("[aria-selected=true]");
    this.execution = page.getByLabel("Selected execution");
    this.tooltip = page.getByRole("tooltip");
    this.alert = page.getByRole("alert");
    page.on("console", (message) => message.type() === "error" && this.errors.push(message.text()));
    page.on("pageerror", (error) => this.errors.push(error.stack));
    page.on("dialog", (dialog) => this.errors.push(`a script opened a ${dialog.type()}`));
    page.on("request", (request) => {
      if (!/^(http:\/\/127\.0\.0\.1:|file:|data:|blob:)/.test(request.url()))
        this.errors.push(request.url());
    });
  }

  async open(args, fragment = "") {
    this.server = await serve(...[args].flat());
    this.servers.push(this.server);
    await this.visit(this.server.url + fragment);
  }

  /** Loads the page afresh, even if only the fragment differs. */
  async visit(url) {
    const isLoaded = this.page.url().split("#")[0] === url.split("#")[0];
    if (isLoaded) await this.page.goto("about:blank");
    await this.page.goto(url);
    await settled(this.page);
  }

  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
    await settled(this.page);
  }

  card(name) {
    return this.page.getByRole("region", { name, exact: true });
  }

  button(name) {
    return this.page.getByRole("button", { name, exact: true });
  }

  row(address) {
    return this.listing.getByRole("option").filter({
      has: this.page.locator(".address").getByText(hex(address), { exact: true }),
    });
  }

  /** The cycles on screen. */
  async window() {
    const [from, to] = numbersIn(await this.page.getByLabel("Cycles on screen").textContent());
    return { from, to, length: to - from };
  }

  /** Where a cycle is on screen, in the row of `label`, `down` of the way from its top. */
  async pointOf(cycle, label, down = 0.6) {
    await settled(this.page);
    const { from, length } = await this.window();
    const canvas = await this.page.locator("canvas").last().boundingBox();
    const row = await label.boundingBox();
    return [canvas.x + ((cycle - from) / length) * canvas.width, row.y + down * row.height];
  }

  track(index) {
    return this.page.locator(".labels").last().locator("> :not(.corner)").nth(index);
  }

  get selectedTrack() {
    return this.page.locator(".labels > .selected");
  }

  async drag(from, to) {
    await this.page.mouse.move(...from);
    await this.page.mouse.down();
    await this.page.mouse.move(...to, { steps: 2 });
    await this.page.mouse.up();
  }

  /** The colours in a row of pixels of the last canvas, as `r,g,b`. */
  colours([x, y], width) {
    return this.page
      .locator("canvas")
      .last()
      .evaluate(
        (canvas, [x, y, width]) => {
          const { left, top } = canvas.getBoundingClientRect();
          const { data } = canvas.getContext("2d").getImageData(x - left, y - top, width, 1);
          return [
            ...new Set(
              Array.from({ length: width }, (_, i) => data.slice(4 * i, 4 * i + 3).join()),
            ),
          ];
        },
        [x, y, width],
      );
  }

  /** Waits for the URL, which follows the view after a moment. */
  async urlWith(text) {
    await expect.poll(() => this.page.url()).toContain(text);
    return this.page.url();
  }
}

export const test = base.extend({
  viewer: async ({ page }, use) => {
    const viewer = new Viewer(page);
    await use(viewer);
    await page.close();
    await Promise.all(viewer.servers.map((server) => server.stop()));
    expect(viewer.errors.filter((error) => !viewer.expectedErrors?.test(error))).toEqual([]);
  },
});
