import { expect, hex, numbersIn, percent, test, whole } from "./support/viewer.js";
import { EXAMPLE, json, simulated } from "./support/wavesight.js";

const VECTOR_MEMORY = "230,159,0";

let loop;
let steps;
test.beforeAll(() => {
  ({
    loops: [loop],
    timeline: { steps },
  } = json("annotate", EXAMPLE, "--timeline"));
});

const longestWait = () => steps.toSorted((one, other) => other.cycles - one.cycles)[0];

async function openTypicalIteration(viewer) {
  await viewer.open(EXAMPLE, "#view=trace");
  await viewer.press("t");
  await expect(viewer.execution).toContainText(
    `cycle ${whole(loop.typical_iteration.begin_cycle)}`,
  );
  await expect(viewer.selectedTrack).toHaveCount(1);
}

test("keys go through iterations, instructions, executions and waves", async ({ viewer }) => {
  const { begin_cycle, end_cycle } = loop.typical_iteration;
  const expectAt = (cycle) => expect(viewer.execution).toContainText(`cycle ${whole(cycle)}`);
  await openTypicalIteration(viewer);
  const typical = await viewer.window();
  expect(typical.from).toBeLessThan(begin_cycle);
  expect(typical.to).toBeGreaterThan(end_cycle);
  expect(typical.length).toBeLessThan(1.2 * (end_cycle - begin_cycle));
  await viewer.press("n");
  await expectAt(end_cycle);
  expect((await viewer.window()).from).toBe(typical.from + end_cycle - begin_cycle);
  await viewer.press("p", ".", ".", ".", ",");
  await expectAt(steps[2].attempt_cycle);
  await expect(viewer.instruction).toContainText(hex(steps[2].address));
  await viewer.press(",", ",", "]");
  await expectAt(end_cycle);
  await viewer.press("[", "j");
  await expect(viewer.track(1)).toHaveClass(/selected/);
});

test("a block says what it is, and a stall is hatched where an issue is solid", async ({
  viewer,
  page,
}) => {
  await openTypicalIteration(viewer);
  const wait = longestWait();
  const [load] = wait.waits_for;
  await page.mouse.move(
    ...(await viewer.pointOf(wait.attempt_cycle + wait.cycles / 2, viewer.selectedTrack)),
  );
  await expect(viewer.tooltip).toContainText(
    `${wait.instruction}waiting${wait.cycles} cycles, vector memory`,
  );
  await expect(viewer.tooltip).toContainText(
    `issued ${wait.attempt_cycle - load.issue_cycle} cycles earlier`,
  );

  const { attempt_cycle: attempt, stall_cycles: stall, cycles } = steps[1];
  await page.evaluate(
    (window) => {
      location.hash = location.hash.replace(/&cycles=[\d-]+|$/, `&cycles=${window}`);
    },
    `${attempt}-${attempt + cycles}`,
  );
  await expect
    .poll(() => viewer.window())
    .toEqual({ from: attempt, to: attempt + cycles, length: cycles });
  const coloursAt = async (cycle) =>
    viewer.colours(await viewer.pointOf(cycle, viewer.track(0)), 20);
  expect(await coloursAt(attempt + stall + 0.5)).toEqual([VECTOR_MEMORY]);
  expect((await coloursAt(attempt + stall - 3)).length).toBeGreaterThan(1);
});

test("the wheel and WASD move from the whole dispatch to single cycles", async ({
  viewer,
  page,
}) => {
  await viewer.open(EXAMPLE, "#view=trace");
  const all = await viewer.window();
  const cycle = all.from + Math.round(all.length / 4);
  await page.mouse.move(...(await viewer.pointOf(cycle, viewer.track(0))));
  await expect(viewer.tooltip).toContainText("waiting");
  await page.keyboard.down("Control");
  await page.mouse.wheel(0, -600);
  await page.keyboard.up("Control");
  await expect.poll(async () => (await viewer.window()).length).toBeLessThan(all.length / 5);
  const zoomed = await viewer.window();
  expect((cycle - zoomed.from) / zoomed.length).toBeCloseTo(0.25, 1);
  await page.mouse.wheel(200, 0);
  await expect.poll(async () => (await viewer.window()).from).toBeGreaterThan(zoomed.from);
  const panned = await viewer.window();
  await viewer.press("a");
  expect((await viewer.window()).from).toBeLessThan(panned.from);
  await page.keyboard.down("w");
  await expect.poll(async () => (await viewer.window()).length).toBe(8);
  await page.keyboard.up("w");
  await viewer.press("s");
  expect((await viewer.window()).length).toBeGreaterThan(8);
  await viewer.press("0");
  expect(await viewer.window()).toEqual(all);
});

test("dragging measures a span, and limits the listing and the source to it", async ({
  viewer,
  page,
}) => {
  await openTypicalIteration(viewer);
  const { begin_cycle: begin, end_cycle: end } = loop.typical_iteration;
  await viewer.drag(
    await viewer.pointOf(begin, viewer.track(1)),
    await viewer.pointOf(end, viewer.track(1)),
  );
  const cover = page.getByLabel("Costs cover");
  await expect(cover).toContainText("cycles");
  const [, from, to] = numbersIn(await cover.textContent());
  expect(Math.abs(from - begin) + Math.abs(to + 1 - end)).toBeLessThan(4);
  await expect(
    page.getByRole("button", { name: `Span of ${whole(to + 1 - from)} cycles` }),
  ).toBeVisible();

  const { address, source } = json("report", EXAMPLE).dispatches[0].hotspots[0];
  const expectCosts = async (...limits) => {
    const { instructions, files, wave_cycles } = json("annotate", EXAMPLE, ...limits);
    const { cycles, hits } = instructions.find((row) => row.address === address);
    await expect(viewer.row(address).locator(".cost, .hits")).toHaveText([
      whole(cycles),
      whole(hits),
    ]);
    const { self_cycles } = files[0].lines.find(({ line }) => line === source[0].line);
    const line = viewer.source
      .getByRole("option")
      .filter({ has: page.getByText(String(source[0].line), { exact: true }) });
    await expect(line.locator(".self")).toHaveText(percent(self_cycles / wave_cycles));
  };
  await expectCosts("--cycles", `${from}-${to}`);
  await page.getByRole("button", { name: "Only wave" }).click();
  const [wave] = numbersIn(await viewer.execution.textContent());
  await expectCosts("--cycles", `${from}-${to}`, "--wave", String(wave));
  await viewer.press("Escape");
  await expectCosts();
});

test("a click on a unit's block selects its instruction and wave", async ({ viewer, page }) => {
  await openTypicalIteration(viewer);
  const step = steps.findLast(({ instruction }) => instruction.startsWith("v_mfma"));
  await viewer.press("u");
  await expect(viewer.track(1)).toContainText("matrix");
  await page.mouse.click(
    ...(await viewer.pointOf(step.attempt_cycle + step.stall_cycles + 2, viewer.track(1))),
  );
  await expect(viewer.instruction).toContainText(hex(step.address));
  await expect(viewer.execution).toContainText(`cycle ${whole(step.attempt_cycle)}`);
});

test("markers lie under their wave", async ({ viewer, page }) => {
  await viewer.open(simulated("markers"), "#view=trace");
  await page.mouse.move(...(await viewer.pointOf(1024 + 80, viewer.track(0), 0.72)));
  await expect(viewer.tooltip).toHaveText("tilefrom cycle1,024takes160 cycles");
  await page.mouse.move(...(await viewer.pointOf(1024 + 120, viewer.track(0), 0.92)));
  await expect(viewer.tooltip).toHaveText("<b>point</b>from cycle1,144");
});
