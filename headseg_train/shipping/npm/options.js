// Checks a cutout's options, and turns them into the numbers that the model's steps take.
import { numbers, picture } from "./model.js";
import { pixelsOf } from "./pixels.js";

export async function requestOf(options, facts) {
  const { without = [], shoulders, crop, margin = facts.margin, size, level, round, background, border = 0, preset, ...others } = options;
  const { limits, presets, parts, refusals } = facts;
  const [unknown] = Object.keys(others);
  if (unknown) throw new TypeError(`there is no option ${unknown} here`);
  demand(typeof margin === "number" && margin >= 0 && margin <= limits.margin, `the margin must be a share of the head's size from 0 to ${limits.margin}`, margin);
  demand(isWhole(border, 0, limits.border), `the border must be a whole number from 0 to ${limits.border}`, border);
  demand(preset == null || Object.hasOwn(presets, preset), `the preset must be ${Object.keys(presets).join(" or ")}`, preset);
  if (preset && (crop || size != null)) throw new RangeError("a preset has its own size, so it goes with neither a size nor a crop");
  const sides = size == null ? [0, 0] : Array.isArray(size) ? size : [size, size];
  const isSize = sides.length === 2 && sides.every((side) => isWhole(side, 1, limits.size));
  demand(size == null || isSize, `the size must be a whole number from 1 to ${limits.size}, or a width and a height`, size);
  const dropped = [without].flat();
  for (const part of dropped) demand(parts.indexOf(part) > 0, `a head can be without its ${parts.slice(1).join(" or ")}`, part);
  if (dropped.length && refusals.without) throw new RangeError(refusals.without);
  if ((shoulders || preset) && refusals.shoulders) throw new RangeError(refusals.shoulders);

  const plan = { crop: !!crop, margin, level: !!level, round: !!round, border, width: sides[0], height: sides[1], ...presets[preset] };
  const isBlur = background === "blur";
  const backdrop = isBlur ? null : await backdropOf(background ?? (preset && facts.badge_background), facts);
  return {
    kind: shoulders || preset ? "_shoulders" : "",
    isBlur,
    isPlain: !(crop || level || round || border || plan.width || isBlur || backdrop),
    inputs: {
      without: numbers(parts.map((part) => dropped.includes(part))),
      plan: numbers(facts.plan.map((name) => plan[name] ?? 0)),
      backdrop: picture(backdrop ?? { data: new Uint8Array(), width: 0, height: 0 }),
    },
  };
}

export function pointOf(near, { width, height }) {
  if (near == null) return numbers([], [0, 2]);
  demand(near.length === 2 && near.every?.(Number.isFinite), "near must be one [x, y]", near);
  demand(near[0] >= 0 && near[0] <= width && near[1] >= 0 && near[1] <= height, `near must lie in the photo of ${width} x ${height}`, near);
  return numbers(near, [1, 2]);
}

/** A colour is a picture of one pixel. */
async function backdropOf(background, facts) {
  if (background == null) return null;
  if (typeof background === "object" && !Array.isArray(background)) return pixelsOf(background, facts);
  const levels = typeof background === "string" ? levelsOf(background.toLowerCase(), facts) : background;
  const isColor = [3, 4].includes(levels?.length) && levels.every((level) => isWhole(level, 0, 255));
  demand(isColor, 'the background must be a picture, "blur", or a colour such as "white", "#1e90ff" or [30, 144, 255]', background);
  return levels[3] === 0 ? null : { data: Uint8Array.from([...levels, 255].slice(0, 4)), width: 1, height: 1 };
}

function levelsOf(name, { colors }) {
  const digits = /^#([0-9a-f]{3,8})$/.exec(colors[name] ?? name)?.[1];
  const pairs = digits?.length <= 4 ? digits.replace(/./g, "$&$&") : digits;
  return pairs?.length % 2 === 0 ? pairs.match(/../g).map((pair) => parseInt(pair, 16)) : undefined;
}

function isWhole(value, least, most) {
  return Number.isInteger(value) && value >= least && value <= most;
}

function demand(holds, rule, value) {
  if (!holds) throw new RangeError(`${rule}, not ${JSON.stringify(value)}`);
}
