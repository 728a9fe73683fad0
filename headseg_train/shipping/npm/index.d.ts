/** Upright RGB or RGBA pixels, row by row, such as an ImageData. */
export interface Pixels {
  data: Uint8Array | Uint8ClampedArray;
  width: number;
  height: number;
}

/** A browser also decodes a File, a Blob, an image, a canvas or a video frame. */
export type Photo = Pixels | ImageBitmapSource;

export interface Head {
  width: number;
  height: number;
  /** From 0 to 1, row by row. */
  alpha: Float32Array;
  /** 0 other, 1 face, 2 hair, 3 headwear, 4 neck. */
  parts: Uint8Array;
  box: [left: number, top: number, right: number, bottom: number];
  /** How sure it is of the face, from 0 to 1. */
  score: number;
}

/** Loads the model ahead of the first photo, or from another place than beside this module. */
export function load(model?: URL | string | Uint8Array): Promise<void>;

/** The largest head, or null if the photo shows no face. */
export function segment(photo: Photo): Promise<Head | null>;

/** RGBA of the photo's size, or null if it shows no face. In a browser, it is an ImageData. */
export function cutout(photo: Photo): Promise<ImageData | null>;
