import { InferenceSession, Tensor } from "onnxruntime-web";

let session;

export function load(model = new URL("./heads.onnx", import.meta.url)) {
  session ??= bytesOf(model).then((bytes) => InferenceSession.create(bytes));
  // A download that failed may be tried again.
  session.catch(() => (session = undefined));
  return session.then(() => {});
}

export async function segment(photo) {
  const { data, width, height } = await pixelsOf(photo);
  const channels = data.length / (width * height);
  if (channels !== 3 && channels !== 4) throw new RangeError(`${data.length} bytes are not ${width} x ${height} RGB or RGBA pixels`);
  const rgb = new Uint8Array(3 * width * height);
  for (let to = 0, from = 0; to < rgb.length; to += 3, from += channels) {
    rgb[to] = data[from];
    rgb[to + 1] = data[from + 1];
    rgb[to + 2] = data[from + 2];
  }
  await load();
  const { alpha, parts, box, score } = await (await session).run({ image: new Tensor(rgb, [height, width, 3]) });
  if (!score.data[0]) return null;
  return { width, height, alpha: alpha.data, parts: parts.data, box: [...box.data], score: score.data[0] };
}

export async function cutout(photo) {
  const pixels = await pixelsOf(photo);
  const head = await segment(pixels);
  if (!head) return null;
  const { width, height, alpha } = head;
  const channels = pixels.data.length / alpha.length;
  const data = new Uint8ClampedArray(4 * alpha.length);
  for (let index = 0; index < alpha.length; index++) {
    const [to, from] = [4 * index, channels * index];
    data[to + 3] = Math.min(255 * alpha[index], channels === 4 ? pixels.data[from + 3] : 255);
    // Clear pixels keep no colour, or the background could be read back from the file.
    for (let channel = 0; channel < 3 && data[to + 3]; channel++) data[to + channel] = pixels.data[from + channel];
  }
  return globalThis.ImageData ? new ImageData(data, width, height) : { data, width, height };
}

async function pixelsOf(photo) {
  if (photo.data) return photo;
  if (!globalThis.createImageBitmap) throw new TypeError("outside a browser, decode the photo to { data, width, height } first");
  const bitmap = await createImageBitmap(photo);
  const context = new OffscreenCanvas(bitmap.width, bitmap.height).getContext("2d");
  context.drawImage(bitmap, 0, 0);
  return context.getImageData(0, 0, bitmap.width, bitmap.height);
}

async function bytesOf(model) {
  if (model instanceof Uint8Array) return model;
  if (model.protocol === "file:") return process.getBuiltinModule("node:fs").readFileSync(model);
  const response = await fetch(model);
  if (!response.ok) throw new Error(`${model}: ${response.status} ${response.statusText}`);
  return new Uint8Array(await response.arrayBuffer());
}
