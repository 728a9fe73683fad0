/** Upright RGB or RGBA pixels, row by row, such as an ImageData. */
export interface Pixels {
  data: Uint8Array | Uint8ClampedArray;
  width: number;
  height: number;
}

/** A browser also decodes a File, a Blob, an image, a canvas or a video frame. */
export type Photo = Pixels | ImageBitmapSource;
export type Point = [x: number, y: number];
/** Right and bottom lie just past the head. */
export type Box = [left: number, top: number, right: number, bottom: number];
export type Part = "hair" | "headwear" | "neck";
export type Flag = "clipped" | "small" | "doubtful";

export interface Options {
  without?: Part | readonly Part[];
  /** Takes in the body. */
  shoulders?: boolean;
  /** Cuts the picture to the head. */
  crop?: boolean;
  /** Gives every head the same scale and eye height. */
  size?: number | readonly [width: number, height: number];
  /** The room that `crop` and `size` leave, as a share of the head's size. By default 0.1. */
  margin?: number;
  /** Turns the eyes level. */
  level?: boolean;
  /** Clears all but a circle or an oval. */
  round?: boolean;
  /** "blur", a picture, or a colour: a name, "#rrggbb", or levels from 0 to 255. The last two may have an alpha. */
  background?: "blur" | (string & {}) | readonly [red: number, green: number, blue: number, alpha?: number] | Photo;
  /** The width in pixels of a sticker's white border. */
  border?: number;
  /** A badge: level head and shoulders on a light background. */
  preset?: "35x45" | "2x2";
}

interface Outlined {
  box: Box;
  /** The eye on the photo's left first. In profile, the far eye is a guess. */
  eyes: [Point, Point];
  /** How sure it is of the face, from 0 to 1. */
  score: number;
  cutout(options?: Options): Promise<ImageData>;
}

export interface FoundHead extends Outlined {
  /** From 0 to 1. It ranks the cutouts of one package; it is not a probability. */
  confidence: number;
  flags: Flag[];
}

export interface FollowedHead extends Outlined {
  /** It counts up whenever a head has had to be searched for. */
  track: number;
}

export interface Head {
  width: number;
  height: number;
  /** From 0 to 1, row by row. */
  alpha: Float32Array;
  /** 0 other, 1 face, 2 hair, 3 headwear, 4 neck. */
  parts: Uint8Array;
  box: Box;
  /** How sure it is of the face, from 0 to 1. */
  score: number;
}

/** Loads the model ahead of the first photo, or from another URL, path or copy of the package's heads.onnx. */
export function load(model?: URL | string | Uint8Array): Promise<void>;

/** RGBA of the largest head or of the one `near` a point, or null if there is none. In a browser, an ImageData. */
export function cutout(photo: Photo, options?: Options & { near?: Point }): Promise<ImageData | null>;

/** One picture for each head, the largest first. */
export function cutouts(photo: Photo, options?: Options): Promise<ImageData[]>;

/** Every head, the largest first. */
export function heads(photo: Photo): Promise<FoundHead[]>;

/** The alpha and the parts of the largest head, or null if the photo shows no face. */
export function segment(photo: Photo): Promise<Head | null>;

/** Follows the largest head, or the one `near` a point. Each frame gives an array of that head, or an empty one. */
export function follow(
  source: MediaStream | HTMLVideoElement | Iterable<Photo> | AsyncIterable<Photo>,
  options?: { near?: Point; signal?: AbortSignal },
): AsyncGenerator<FollowedHead[], void>;
