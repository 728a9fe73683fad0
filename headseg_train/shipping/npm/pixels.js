// From a photo in any form to RGBA pixels, and from the model's recipe to a cutout.

// A canvas up to the size of a video's frame is kept for the next one.
const KEPT_PIXELS = 1920 * 1080;
let context;

export function checkSize(width, height, { limits }) {
  if (![width, height].every((side) => Number.isInteger(side) && side > 0)) {
    throw new RangeError(`${width} x ${height} is no size for a photo`);
  }
  if (width * height > limits.pixels || Math.max(width, height) > limits.side) {
    throw new RangeError(`${width} x ${height} is over the limit of ${limits.pixels / 1e6} megapixels, or ${limits.side} pixels a side`);
  }
}

/** Always a copy, since a cutout may be made after the caller has reused the memory. */
export async function pixelsOf(photo, facts) {
  if (photo?.data) return asRgba(photo, facts);
  if (!globalThis.createImageBitmap) throw new TypeError("outside a browser, decode the photo to { data, width, height } first");
  if (photo?.videoWidth) return drawn(photo, photo.videoWidth, photo.videoHeight, facts);
  if (photo instanceof ImageBitmap) return drawn(photo, photo.width, photo.height, facts);
  const bitmap = await createImageBitmap(photo);
  try {
    return drawn(bitmap, bitmap.width, bitmap.height, facts);
  } finally {
    bitmap.close();
  }
}

export function isTranslucent({ data }) {
  for (let at = 3; at < data.length; at += 4) if (data[at] !== 255) return true;
  return false;
}

export function imageData(data, width, height) {
  const clamped = new Uint8ClampedArray(data.buffer, data.byteOffset, data.length);
  return globalThis.ImageData ? new ImageData(clamped, width, height) : { data: clamped, width, height };
}

/** The photo's own pixels in the opaque boxes, the tiles at their corners, and 0 elsewhere. */
export function pasted({ image, opaque, tiles, tile_corners }) {
  const [height, width] = image.dims;
  const [photo, edge, side, data] = [image.data, tiles.data, tiles.dims[1], new Uint8Array(image.data.length)];
  for (let at = 0; at < opaque.data.length; at += 4) {
    const [left, top, right, bottom] = opaque.data.subarray(at, at + 4);
    for (let row = top * width; row < bottom * width; row += width) {
      data.set(photo.subarray(4 * (row + left), 4 * (row + right)), 4 * (row + left));
    }
  }
  for (let tile = 0; tile < tiles.dims[0]; tile++) {
    const [left, top] = tile_corners.data.subarray(2 * tile, 2 * tile + 2);
    const length = 4 * Math.min(side, width - left);
    for (let row = 0; row < Math.min(side, height - top); row++) {
      const from = 4 * side * (side * tile + row);
      data.set(edge.subarray(from, from + length), 4 * ((top + row) * width + left));
    }
  }
  return { data, width, height };
}

function asRgba({ data, width, height }, facts) {
  checkSize(width, height, facts);
  const channels = data.length / (width * height);
  if (data.BYTES_PER_ELEMENT > 1 || (channels !== 3 && channels !== 4)) {
    throw new RangeError(`${data.byteLength ?? data.length} bytes are not ${width} x ${height} RGB or RGBA pixels`);
  }
  if (channels === 4) return { data: new Uint8Array(data), width, height };
  const rgba = new Uint8Array(4 * width * height);
  for (let from = 0, to = 0; to < rgba.length; from += 3, to += 4) {
    rgba[to] = data[from];
    rgba[to + 1] = data[from + 1];
    rgba[to + 2] = data[from + 2];
    rgba[to + 3] = 255;
  }
  return { data: rgba, width, height };
}

function drawn(source, width, height, facts) {
  checkSize(width, height, facts);
  context ??= new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  if (context.canvas.width !== width || context.canvas.height !== height) Object.assign(context.canvas, { width, height });
  context.clearRect(0, 0, width, height);
  context.drawImage(source, 0, 0);
  const pixels = context.getImageData(0, 0, width, height);
  if (width * height > KEPT_PIXELS) context = undefined;
  return pixels;
}
