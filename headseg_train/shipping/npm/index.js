import { InferenceSession, Tensor } from "onnxruntime-web";
import { bytesOf } from "./files.js";

// With its own pool of memory, onnxruntime is a little faster. Its warnings are about rewrites that it leaves out.
const OPTIONS = { executionProviders: ["wasm"], enableCpuMemArena: true, logSeverityLevel: 3 };
let session;

export function load(model = new URL("./heads.onnx", import.meta.url)) {
  session ??= bytesOf(model).then((bytes) => InferenceSession.create(bytes, OPTIONS));
  // A download that failed may be tried again.
  session.catch(() => (session = undefined));
  return session.then(() => {});
}

export async function segment(photo) {
  const pixels = await pixelsOf(photo);
  const { alpha, parts, box, score } = await run(pixels, ["alpha", "parts", "box", "score"]);
  if (!score.data[0]) return null;
  const { width, height } = pixels;
  return { width, height, alpha: alpha.data, parts: parts.data, box: [...box.data], score: score.data[0] };
}

export async function cutout(photo) {
  const pixels = await pixelsOf(photo);
  const { alpha, colors, score } = await run(pixels, ["alpha", "colors", "score"]);
  if (!score.data[0]) return null;
  const { width, height } = pixels;
  const data = joined(colors.data, alpha.data, pixels.data);
  return globalThis.ImageData ? new ImageData(data, width, height) : { data, width, height };
}

async function run({ data, width, height }, outputs) {
  const channels = data.length / (width * height);
  if (channels !== 3 && channels !== 4) throw new RangeError(`${data.length} bytes are not ${width} x ${height} RGB or RGBA pixels`);
  const image = new Tensor(channels === 3 ? new Uint8Array(data) : withoutAlpha(data), [height, width, 3]);
  await load();
  return (await session).run({ image }, outputs);
}

function withoutAlpha(rgba) {
  const rgb = new Uint8Array((rgba.length / 4) * 3);
  for (let to = 0, from = 0; to < rgb.length; to += 3, from += 4) {
    // What lies under transparent pixels is not seen.
    for (let channel = 0; channel < 3; channel++) rgb[to + channel] = rgba[from + 3] ? rgba[from + channel] : 128;
  }
  return rgb;
}

function joined(rgb, alpha, original) {
  const rgba = new Uint8ClampedArray(4 * alpha.length);
  const hadAlpha = original.length === rgba.length;
  for (let index = 0, from = 0, to = 0; index < alpha.length; index++, from += 3, to += 4) {
    const opacity = Math.min((255 * alpha[index] + 0.5) | 0, hadAlpha ? original[to + 3] : 255);
    // Clear pixels keep no colour, or the background could be read back from the file.
    if (!opacity) continue;
    rgba[to] = rgb[from];
    rgba[to + 1] = rgb[from + 1];
    rgba[to + 2] = rgb[from + 2];
    rgba[to + 3] = opacity;
  }
  return rgba;
}

async function pixelsOf(photo) {
  if (photo.data) return photo;
  if (!globalThis.createImageBitmap) throw new TypeError("outside a browser, decode the photo to { data, width, height } first");
  const bitmap = await createImageBitmap(photo);
  const context = new OffscreenCanvas(bitmap.width, bitmap.height).getContext("2d");
  context.drawImage(bitmap, 0, 0);
  return context.getImageData(0, 0, bitmap.width, bitmap.height);
}

