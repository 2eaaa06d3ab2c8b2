// The theme's colours in the forms that a canvas needs.

import { isDark } from "../app/theme.js";
import { el } from "../ui/dom.js";
import { HUES } from "../ui/kinds.js";

/** @import { Hue } from "../ui/kinds.js" */

const HATCH_PIXELS = 6;
const NAMES = /** @type {const} */ ([
  "surface",
  "raised",
  "border",
  "grid",
  "text",
  "faint",
  "accent",
  "related",
  "selected",
]);

/**
 * @typedef {object} Paints
 * @property {string} solid
 * @property {string} pale
 * @property {CanvasPattern | string} hatch
 * @property {string} ink For text on `solid`.
 * @property {number} solidPixel As four bytes of an `ImageData`.
 * @property {number} palePixel
 * @property {[number, number]} hatchPixels Close together, or thin columns would be mere noise.
 */

/** @typedef {Record<(typeof NAMES)[number] | "sans" | "mono", string> & Record<Hue, Paints>} Palette */

/** @type {Map<string, Palette>} */
const palettes = new Map();

export function currentPalette() {
  const key = `${isDark()} ${devicePixelRatio}`;
  const palette = palettes.get(key) ?? readPalette();
  palettes.set(key, palette);
  return palette;
}

/** @param {OffscreenCanvas} canvas */
export const contextOf = (canvas) =>
  /** @type {OffscreenCanvasRenderingContext2D} */ (
    canvas.getContext("2d", { willReadFrequently: true })
  );

function readPalette() {
  // A variable's own value is still `light-dark(…)`; only a property that uses it is a colour.
  const probe = document.body.appendChild(el("span", "paint"));
  /** @param {string} name */
  const colour = (name) => {
    probe.style.color = `var(--${name})`;
    return getComputedStyle(probe).color;
  };
  const hues = HUES.map((hue) => {
    probe.style.setProperty("--hue", `var(--${hue})`);
    return [
      hue,
      paintsOf(
        colour(hue),
        colour("stripe"),
        colour("pale"),
        colour(hue === "salu" ? "on-dark" : "on-light"),
      ),
    ];
  });
  const fonts = ["sans", "mono"].map((name) => [
    name,
    getComputedStyle(probe).getPropertyValue(`--${name}`),
  ]);
  const entries = [...hues, ...fonts, ...NAMES.map((name) => [name, colour(name)])];
  probe.remove();
  return /** @type {Palette} */ (Object.fromEntries(entries));
}

/**
 * @param {string} solid
 * @param {string} stripe
 * @param {string} pale
 * @param {string} ink
 * @returns {Paints}
 */
function paintsOf(solid, stripe, pale, ink) {
  const size = Math.round(HATCH_PIXELS * devicePixelRatio);
  const tile = contextOf(new OffscreenCanvas(size, size));
  /** @param {number} strength From `pale` at 0 to `solid` at 1. */
  const pixel = (strength) => {
    tile.fillStyle = `color-mix(in srgb, ${solid} ${100 * strength}%, ${pale})`;
    tile.fillRect(0, 0, size, size);
    return new Uint32Array(tile.getImageData(0, 0, 1, 1).data.buffer)[0] ?? 0;
  };
  /** @type {Paints["hatchPixels"]} */
  const hatchPixels = [pixel(0.3), pixel(0.6)];
  // The last leaves the tile pale, ready for its stripes.
  const [solidPixel, palePixel] = [pixel(1), pixel(0)];
  Object.assign(tile, { strokeStyle: stripe, lineWidth: 0.25 * size });
  for (const offset of [-size, 0, size]) {
    tile.moveTo(offset - size, 2 * size);
    tile.lineTo(offset + 2 * size, -size);
  }
  tile.stroke();
  const hatch = tile.createPattern(tile.canvas, "repeat");
  hatch?.setTransform(new DOMMatrix().scale(1 / devicePixelRatio));
  return { solid, pale, hatch: hatch ?? pale, ink, solidPixel, palePixel, hatchPixels };
}
