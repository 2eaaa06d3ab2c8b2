import { pathToFileURL } from "node:url";
import { FormulaError, parseFormulas } from "../src/gpu/formula.js";
import { meanIn } from "../src/ui/numbers.js";
import { expect, numbersIn, test } from "./support/viewer.js";
import { EXAMPLE, run, simulated } from "./support/wavesight.js";

const NAMES = { a: 8, b: 2, "L2 hit": 0 };
const parse = (text) => parseFormulas(text, Object.keys(NAMES));

test("a formula follows the rules of arithmetic", () => {
  for (const [text, value] of [
    ["a - b - 1", 5],
    ["a / b / 2", 2],
    ["1 + a * b", 17],
    ["(1 + a) * -b", -18],
    ["a - -.5e1", 13],
    ["max(1, a, b) + min(a, b) * abs(b - a)", 20],
    ['x = "L2 hit" + 1;', 1],
    ['min(1, a / "L2 hit")', Number.NaN],
  ])
    expect(
      parse(text).map(({ evaluate }) => evaluate((name) => NAMES[name])),
      text,
    ).toEqual([value]);
  expect(parse(" a / b ; x = 1; x").map(({ name }) => name)).toEqual(["a / b", "x", "x"]);
});

test("a finer curve enters a formula by its means", () => {
  expect([0, 1].map((column) => meanIn([3, 6, 12], column, 2))).toEqual([4, 10]);
  expect(meanIn([3, 6, 12], 1, 3)).toBe(6);
});

test("a wrong formula is told where and why", () => {
  for (const [text, message] of [
    ["a +", "At character 4: expected a number, a name or (, not the end."],
    ["a b", "At character 3: expected +, -, *, / or ;, not b."],
    ["(a", "At character 3: expected ), not the end."],
    ["abs(a, b)", "At character 6: expected ), not ,."],
    ['1 + "L2', "At character 5: this quotation mark is not closed."],
    ["x = x", 'At character 5: there is no x. The names are a, b, "L2 hit".'],
    ["a = 1", "At character 1: the name a is taken."],
    ["constructor(1)", "there is no function constructor. The functions are min, max, abs."],
    ["(".repeat(1000), "At character 1001: expected"],
    ["(".repeat(1001), "Formulas may have 1000 characters, not 1001."],
  ]) {
    expect(() => parse(text), text).toThrow(FormulaError);
    expect(() => parse(text), text).toThrow(message);
  }
});

test("a typed formula is a curve, and stays in the link", async ({ viewer, page }) => {
  await viewer.open(simulated("derived"), "#view=gpu");
  const [field, error] = [page.getByLabel("Formula"), page.getByLabel("Error")];
  const names = page.locator(".series-name");
  const before = await names.count();
  await field.fill("2 * <b>hit</b>");
  await viewer.press("Enter");
  await expect(error).toHaveText("At character 5: expected a number, a name or (, not <.");
  await expect(names).toHaveCount(before);

  await field.fill('net = "Write size" - "Fetch size"; net / 1e5; 1 / "L2 cache hit"');
  await viewer.press("Enter");
  await expect(error).toBeHidden();
  await viewer.visit(await viewer.urlWith("gpu_formula=net"));
  await expect(names).toHaveCount(before + 3);
  await page.mouse.move(...(await viewer.pointOf(5000, names.first())));
  await expect(viewer.tooltip).toContainText(/net \(doubtful\)\s*-768/);
  await expect(viewer.tooltip).toContainText(/net \/ 1e5 \(doubtful\)\s*-0.00768/);
  await expect(viewer.tooltip).toContainText(/1 \/ "L2 cache hit" \(doubtful\)\s*no value/);
});

test("an export has wave states, which a formula can use", async ({ viewer, page }, info) => {
  const file = info.outputPath("gemm.html");
  run("export", EXAMPLE, "--format", "html", "-o", file);
  const formula = encodeURIComponent("all = issuing + stalled + waiting + idle");
  await viewer.visit(`${pathToFileURL(file)}#view=gpu&gpu_formula=${formula}`);
  const values = page.getByLabel("At the cursor").locator("dd");
  await viewer.press("ArrowDown", "ArrowDown");
  await expect(values).toHaveCount(4);
  const states = numbersIn((await values.allTextContents()).join(" "));
  // The example's one traced unit holds eight waves.
  expect(states.reduce((all, more) => all + more)).toBeCloseTo(8, 0);
  await viewer.press("ArrowDown");
  expect(Number(await values.textContent())).toBeCloseTo(8, 1);
});
