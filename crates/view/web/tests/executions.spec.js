// The selection is one execution. The cycles of `nested` follow from its script in the fixtures.

import { pathToFileURL } from "node:url";
import { expect, hex, numbersIn, test, whole } from "./support/viewer.js";
import { EXAMPLE, json, real, run, SHARED, simulated } from "./support/wavesight.js";

const NESTED = simulated("nested");
const [LOAD, INNER_HEADER, INNER_BRANCH, WAIT] = [0x1000, 0x1008, 0x1018, 0x101c];

/** Changes the view without loading the page again. */
async function show(viewer, keys) {
  await viewer.page.evaluate((keys) => {
    location.hash = `#view=trace&${keys}`;
  }, keys);
  await viewer.press();
}

async function expectSelected(viewer, address, wave, cycle) {
  await expect(viewer.execution).toHaveText(`Wave ${wave}, cycle ${whole(cycle)}`);
  await expect(viewer.instruction.locator(".address")).toHaveText(hex(address));
}

/** Keeps the texts of the last frame that a canvas drew, each with its place. */
const recordTexts = (page) =>
  page.addInitScript(() => {
    const { prototype } = CanvasRenderingContext2D;
    const { reset, fillText } = prototype;
    prototype.reset = function () {
      window.texts = [];
      reset.call(this);
    };
    prototype.fillText = function (text, left, y) {
      window.texts.push({ text, left, right: left + this.measureText(text).width, y });
      fillText.call(this, text, left, y);
    };
  });

test("H goes to the longest execution and G to the awaited one, in an export too", async ({
  viewer,
}, info) => {
  const file = info.outputPath("nested.html");
  run("export", NESTED, "--format", "html", "-o", file);
  await viewer.open(NESTED, "#view=trace");
  for (const isExport of [false, true]) {
    if (isExport) await viewer.visit(`${pathToFileURL(file).href}#view=trace`);
    await viewer.press("h");
    await expectSelected(viewer, WAIT, 2, 2040);
    await viewer.press("g");
    await expectSelected(viewer, LOAD, 2, 1676);
    await viewer.button(`s_waitcnt ${hex(WAIT)}`).click();
    await expectSelected(viewer, WAIT, 2, 2040);

    // The load nearest to this wait is the next one, at 1,472.
    await show(viewer, `instruction=${hex(WAIT)}&wave=1&at=1380&cycles=1000-2000`);
    await viewer.instruction.locator(".jump").click();
    await expectSelected(viewer, LOAD, 1, 1016);
    await expect(viewer.card("Flame graph of markers").getByRole("button")).toHaveText([
      /^tile/,
      /^compute/,
      /^drain/,
    ]);
    await viewer.card("Flame graph of markers").getByRole("button", { name: "drain" }).click();
    await expect(viewer.execution).toHaveText("Wave 2");
  }
});

test("a link may name any cycle, and Back undoes a jump", async ({ viewer, page }) => {
  await viewer.open(NESTED, `#view=trace&instruction=${hex(WAIT)}&wave=2&at=3600&cycles=1500-4000`);
  await expectSelected(viewer, WAIT, 2, 2040);
  await viewer.press("g");
  await expectSelected(viewer, LOAD, 2, 1676);
  await page.goBack();
  await expectSelected(viewer, WAIT, 2, 2040);

  await show(viewer, `instruction=${hex(WAIT)}&wave=2&at=1990&cycles=1500-4000`);
  await expect(viewer.alert).toContainText("does not run in cycle 1,990 of wave 2");
  await expectSelected(viewer, WAIT, 2, 2040);

  await show(viewer, `instruction=${hex(LOAD)}&wave=1&at=2288&cycles=4000-4300`);
  await viewer.press("j");
  await expectSelected(viewer, WAIT, 2, 2040);
  expect((await viewer.window()).from).toBe(2288 - 150);

  await show(viewer, "span=1400-1403&only_wave=1");
  await viewer.press("h", "h");
  await expectSelected(viewer, WAIT, 1, 1380);
});

test("a late reply takes back neither a selection nor a view", async ({ viewer, page }) => {
  const start = `instruction=${hex(WAIT)}&wave=2&at=2040&cycles=1500-4000`;
  await viewer.open([NESTED, EXAMPLE], `#view=trace&${start}`);
  /** Presses a key, and holds back the replies to `route` until `meanwhile` is done. */
  const overtake = async (key, route, meanwhile) => {
    let [open, isAsked] = [null, false];
    const gate = new Promise((resolve) => {
      open = resolve;
    });
    const hold = async (request) => {
      isAsked = true;
      await gate;
      await request.continue();
    };
    await page.route(route, hold, { times: 1 });
    await page.keyboard.press(key);
    await expect.poll(() => isAsked).toBe(true);
    await meanwhile();
    open();
    await viewer.press();
  };
  await overtake("g", /api\/occurrence/, () => viewer.row(INNER_BRANCH).click());
  await expect(viewer.instruction).toContainText(hex(INNER_BRANCH));

  await show(viewer, start);
  await overtake("n", /api\/iteration/, async () => {
    await page.getByRole("button", { name: /^B · / }).click();
    await expect(viewer.listing).toContainText("v_mfma");
  });
  await expect(viewer.execution).toBeEmpty();
  expect(await viewer.urlWith("capture=b")).not.toContain("cycles=");
});

test("J and K pass to another engine only on a common clock", async ({ viewer }) => {
  await viewer.open(
    simulated("cut"),
    "#view=trace&instruction=0x1000&wave=4&at=5012&cycles=4900-5100",
  );
  await viewer.press("j");
  await expect(viewer.execution).toHaveText("Wave 5, cycle 25,000");
  await viewer.press("j", "j", "j", "j");
  await expect(viewer.alert).toContainText("on SE 2, whose clock the trace does not tie");
  await expect(viewer.execution).toContainText("Wave 8,");
});

test(
  "a link of the overview selects an execution with the cost that it names",
  SHARED,
  async ({ viewer, page }) => {
    await viewer.open(real("gfx950-mxfp4-m128-v0"));
    const waits = viewer.card("Costliest waits").getByRole("row", { name: "0x1f50" });
    for (const [index, load] of ["0x212c", "0x1de4"].entries()) {
      const [, , mean] = numbersIn(await waits.nth(index).innerText());
      await waits.nth(index).getByRole("link").first().click();
      await expect(viewer.execution).toContainText("cycle");
      await viewer.press("f");
      // The zoom shows three times the execution.
      expect((await viewer.window()).length).toBeGreaterThan((3 * mean) / 2);
      await viewer.press("g");
      await expect(viewer.instruction.locator(".address")).toHaveText(load);
      await page.getByRole("link", { name: "Overview" }).click();
    }
  },
);

test("moves keep their iteration, cycle and wave, and pass a span", async ({ viewer, page }) => {
  await viewer.open(NESTED, `#view=trace&instruction=${hex(WAIT)}&wave=2&at=2040&cycles=1500-4000`);
  // The branch of the iteration before is nearer.
  await viewer.listing.focus();
  await viewer.press("ArrowDown");
  await expectSelected(viewer, WAIT + 4, 2, 3676);

  await show(viewer, `instruction=${hex(LOAD)}&wave=1&at=2288&cycles=2200-2500`);
  await viewer.press("j");
  await expectSelected(viewer, WAIT, 2, 2040);
  await viewer.press("j");
  await expectSelected(viewer, WAIT, 3, 2236);
  await viewer.press("k", "k");
  await expectSelected(viewer, LOAD, 1, 2288);

  await show(viewer, `instruction=${hex(LOAD)}&wave=1&at=1016&cycles=1000-1400&span=1000-1100`);
  await viewer.press("n", "n");
  await expectSelected(viewer, LOAD, 1, 2288);
  await viewer.press("]");
  await expectSelected(viewer, LOAD, 4, 3216);
  await viewer.press("p", "[");
  await expectSelected(viewer, LOAD, 1, 1472);

  await show(viewer, `instruction=${hex(LOAD)}&wave=1&at=2288&cycles=2200-2500&only_wave=1`);
  await viewer.press("n", "]");
  await expect(viewer.alert).toContainText(["Wave 1 has no next iteration", "no next execution"]);
  await expectSelected(viewer, LOAD, 1, 2288);
  await viewer.press("h", "h");
  await expect(viewer.execution).toContainText("Wave 1,");

  await show(viewer, `instruction=${hex(INNER_HEADER)}&wave=1&at=1296&cycles=1200-1700`);
  await viewer.press("n");
  await expectSelected(viewer, INNER_HEADER, 1, 1488);
  await page.mouse.move(...(await viewer.pointOf(1520, viewer.track(0), 0.35)));
  await expect(viewer.tooltip).toContainText(`wave1, iteration 5 of loop ${hex(INNER_HEADER)}`);
  await viewer.press("[");
  await expect(viewer.tooltip).toBeHidden();
  await page.mouse.move(...(await viewer.pointOf(1410, viewer.track(0), 0.35)));
  await expect(viewer.tooltip).toContainText(`wave1at${hex(WAIT)}`);

  // These cycles are idle ones before the branch, which is no hit in them.
  await show(viewer, "span=1373-1375&only_wave=1");
  await expect(viewer.row(INNER_BRANCH).locator(".idle")).toHaveText("2");
  await expect(viewer.row(INNER_BRANCH)).not.toHaveClass(/cold/);
});

test("rows by unit have the selected wave's waits, and markers a flame graph", async ({
  viewer,
  page,
}) => {
  await recordTexts(page);
  await viewer.open(
    NESTED,
    `#view=trace&rows=units&instruction=${hex(WAIT)}&wave=2&at=2040&cycles=1600-4000`,
  );
  await expect(viewer.selectedTrack).toHaveText("SE 0 CU 0 SIMD 0slot 1");
  await expect(viewer.track(0)).toHaveClass(/selected/);
  await page.mouse.move(...(await viewer.pointOf(3000, viewer.track(0), 0.35)));
  await expect(viewer.tooltip).toContainText("forglobal_load_dwordx4, issued 364 cycles earlier");
  const drawn = await page.evaluate(() => window.texts.map(({ text }) => text));
  expect(drawn).toEqual(expect.arrayContaining(["2", "3", "s_waitcnt vmcnt(0)", "drain"]));
  await expect(viewer.track(1).locator(".faint")).toHaveCSS("opacity", "1");
  const isCornerOnTop = await page.locator(".corner").evaluate((corner) => {
    corner.closest(".stage").scrollTop = 45;
    const { left, top } = corner.getBoundingClientRect();
    return document.elementFromPoint(left + 30, top + 15) === corner;
  });
  expect(isCornerOnTop).toBe(true);

  const graph = viewer.card("Flame graph of markers");
  await viewer.button("Only wave 2").click();
  await expect(graph.getByRole("button")).toHaveText([
    "tile 98.0%",
    "drain 58.0%",
    "compute 36.7%",
  ]);
  await show(viewer, "");
  await graph.getByRole("button", { name: "drain" }).click();
  await expect(viewer.execution).toHaveText("Wave 2");
  expect(await viewer.window()).toMatchObject({ from: 1891, to: 3821 });
});

test("the listing keeps its selection, and says only what it knows", async ({ viewer, page }) => {
  const [loop] = json("report", EXAMPLE).dispatches[0].loops;
  await viewer.open(EXAMPLE);
  await viewer.card("Loops").getByRole("link").click();
  await expect(viewer.instruction).toContainText(hex(loop.header));
  await expect(viewer.line.locator(".line-number")).toHaveText(String(loop.source[0].line));

  await show(viewer, "instruction=0x1854&wave=1&at=8172&cycles=7000-9000");
  await viewer.press("g");
  await expect(viewer.execution).toHaveText("Wave 1, cycle 7,528");

  await viewer.listing.focus();
  await viewer.press("End");
  await viewer.button("hits").click();
  await viewer.press();
  await expect(viewer.instruction).toBeInViewport();

  await show(viewer, "sort=stall");
  const parts = viewer.listing.locator(".stall, .number.idle").filter({ hasText: /\d/ });
  await expect(parts.first()).toBeVisible();
  await viewer.button("Exposed").click();
  await expect(parts).toHaveCount(0);
  await expect(viewer.button("cycles")).toHaveAttribute("aria-pressed", "true");

  for (const [search, found] of [
    ["0x00001854", 1],
    ["1:0x1854", 1],
    ["2:0x1854", 0],
    ["000000001854:", 1],
    ['"s_waitcn"', 0],
    ['"s_endpgm"', 1],
  ]) {
    await page.getByRole("searchbox").fill(search);
    await expect(page.getByLabel("Matches")).toHaveText(`${found} found`);
  }
});

test(
  "a real kernel has its awaited load, cold code and source files",
  SHARED,
  async ({ viewer, page }) => {
    const path = real("gfx950-mxfp4-m128-v0");
    await viewer.open(
      path,
      "#view=trace&instruction=0x1f50&wave=32&at=145100&cycles=144000-147000",
    );
    await viewer.press("g");
    await expect(viewer.execution).toHaveText("Wave 32, cycle 142,808");

    await show(viewer, "span=146713-146990");
    await viewer.press("h");
    await expect(viewer.instruction).toContainText("0x215c");
    await expect(viewer.instruction.locator(".share")).toHaveText("43.8%");
    await expect(viewer.instruction).not.toHaveClass(/cold/);

    await show(viewer, "span=146713-146990&sort=cost");
    await page.getByRole("searchbox").fill("s_endpgm");
    await expect(viewer.listing.getByText("s_endpgm")).toBeInViewport();

    await show(viewer, "cycles=144000-147000");
    const picker = page.getByRole("combobox", { name: "Source file" });
    await picker.focus();
    await viewer.press("0");
    expect((await viewer.window()).length).toBe(3000);
    await picker.dispatchEvent("pointerdown");
    await picker.selectOption({ index: 0 });
    await viewer.press("s");
    expect((await viewer.window()).length).toBeGreaterThan(3000);
    expect(await picker.evaluate(({ selectedIndex }) => selectedIndex)).toBe(0);
    await expect(viewer.source).toContainText("costliest instruction: s_barrier");
  },
);

test("labels of instructions that overlap in a unit do not", SHARED, async ({ viewer, page }) => {
  await recordTexts(page);
  await viewer.open(
    real("gfx1200-r_2_8_16_4_4_16_4-5bc7f1"),
    "#view=trace&rows=units&cycles=127555-127580",
  );
  const labels = (await page.evaluate(() => window.texts)).filter(({ text }) => text.includes("_"));
  expect(labels.length).toBeGreaterThan(3);
  const overlap = (one, other) =>
    one !== other && one.y === other.y && one.left < other.right && other.left < one.right;
  expect(labels.filter((one) => labels.some((other) => overlap(one, other)))).toEqual([]);
});
