import { card } from "../ui/sections.js";

/** @import { RooflineChart } from "../api.js" */

const [WIDTH, HEIGHT] = [520, 250];
const [LEFT, RIGHT, TOP, BOTTOM] = [62, WIDTH - 20, 14, HEIGHT - 40];

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} children
 */
function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  node.append(...children);
  return node;
}

/**
 * A logarithmic axis from pixel `start` to `end`, in whole powers of ten around `values`.
 * @param {number[]} values @param {number} start @param {number} end
 */
function axis(values, start, end) {
  const low = Math.floor(Math.log10(Math.min(...values) / 3));
  const high = Math.ceil(Math.log10(Math.max(...values) * 2));
  return {
    ticks: Array.from({ length: high - low + 1 }, (_, step) => 10 ** (low + step)),
    least: 10 ** low,
    most: 10 ** high,
    /** @param {number} value */
    at: (value) => start + ((Math.log10(value) - low) / (high - low)) * (end - start),
  };
}

/** @param {number} value */
const tickLabel = (value) => value.toLocaleString("en", { maximumSignificantDigits: 1 });

/**
 * The launch as a point under the roofs of the memory and the matrix pipes.
 * @param {RooflineChart} chart
 */
export function rooflineCard({ figures, caption, launch, memory, matrix }) {
  const { flops_per_byte: intensity, tflops, peak_tflops: peak } = figures;
  const slope = figures.peak_gigabytes_per_second / 1000;
  const x = axis([intensity, peak ? peak / slope : intensity], LEFT, RIGHT);
  const y = axis([tflops, peak ?? intensity * slope], BOTTOM, TOP);
  const from = Math.max(x.least, y.least / slope);
  const ridge = Math.min(x.most, (peak ?? y.most) / slope);
  /** @param {string} kind @param {number[]} ends Two points, in FLOPs per byte and TFLOP/s. */
  const line = (kind, [x1 = 1, y1 = 1, x2 = 1, y2 = 1]) =>
    svg("line", { class: kind, x1: x.at(x1), y1: y.at(y1), x2: x.at(x2), y2: y.at(y2) });
  /** @param {number} left @param {number} top @param {string} anchor @param {string} words */
  const text = (left, top, anchor, words) =>
    svg("text", { x: left, y: top, "text-anchor": anchor }, words);
  /** @param {number} degrees @param {number} left @param {number} top @param {Node} node */
  const turned = (degrees, left, top, node) =>
    svg("g", { transform: `translate(${left} ${top}) rotate(${degrees})` }, node);

  const [left, low] = [x.at(from), y.at(from * slope)];
  const degrees = (Math.atan2(y.at(ridge * slope) - low, x.at(ridge) - left) * 180) / Math.PI;
  const [pointX, pointY] = [x.at(intensity), y.at(tflops)];
  const picture = svg(
    "svg",
    { class: "roofline", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": caption },
    ...x.ticks.map((tick) => line("grid", [tick, y.least, tick, y.most])),
    ...y.ticks.map((tick) => line("grid", [x.least, tick, x.most, tick])),
    ...x.ticks.map((tick) => text(x.at(tick), BOTTOM + 16, "middle", tickLabel(tick))),
    ...y.ticks.map((tick) => text(LEFT - 6, y.at(tick) + 4, "end", tickLabel(tick))),
    text((LEFT + RIGHT) / 2, HEIGHT - 4, "middle", "FLOPs for each byte of traffic"),
    turned(-90, 12, (TOP + BOTTOM) / 2, text(0, 0, "middle", "TFLOP/s")),
    line("memory-roof", [from, from * slope, ridge, ridge * slope]),
    turned(degrees, left, low, text(16, -6, "start", memory)),
    ...(peak && matrix
      ? [
          line("matrix-roof", [ridge, peak, x.most, peak]),
          text(RIGHT, y.at(peak) - 6, "end", matrix),
        ]
      : []),
    svg("circle", { cx: pointX, cy: pointY, r: 5 }),
    svg("g", { class: "launch" }, text(pointX, pointY + 19, "middle", launch)),
  );
  return card("Roofline", caption, picture);
}
