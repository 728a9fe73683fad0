// Follows one head from frame to frame. The networks look only now and then, and their answers are carried between.
import { modelFrom, numbers } from "./model.js";
import { pointOf, requestOf } from "./options.js";
import { pixelsOf } from "./pixels.js";
import { inputsOf, outlineOf, Scene } from "./scene.js";

export async function* follow(source, { near, signal } = {}) {
  const model = await modelFrom();
  await Promise.all(["find", "start", "follow", "matte", "carry", "paste"].map((step) => model.session(step)));
  let [known, look, track] = [null, null, 0];
  for await (const frame of framesOf(source, signal)) {
    if (signal?.aborted) return;
    const pixels = await pixelsOf(frame, model.facts);
    const inputs = inputsOf(pixels);
    const goesOn = known && String(known.image.dims) === String(inputs.image.dims);
    known = goesOn ? await model.run("follow", { ...known, ...inputs }) : null;
    if (!known?.is_there.data[0]) {
      const found = await model.run("find", { ...inputs, every: numbers([0]), near: pointOf(near, pixels) });
      known = found.chosen.size ? await model.run("start", { ...found, number: found.chosen }) : null;
      if (known) track++;
    }
    if (known?.is_fresh.data[0]) look = new Look(model, known);
    yield known ? [headIn(new Carried(model, known, look), track)] : [];
  }
}

function headIn(scene, track) {
  const cutout = async (options = {}) => scene.pictureOf(0, await requestOf(options, scene.model.facts));
  return { track, ...outlineOf(scene.known), cutout };
}

/** A frame that the network has looked at. It keeps each matte that is made of it. */
class Look extends Scene {
  #mattes = new Map();

  matte(kind, asked) {
    const key = kind + asked.without.data;
    if (!this.#mattes.has(key)) this.#mattes.set(key, super.matte(kind, asked));
    return this.#mattes.get(key);
  }
}

/** A frame that takes its mattes and bodies from the last look, moved as the head has moved since. */
class Carried extends Scene {
  constructor(model, known, look) {
    super(model, { ...known, earlier_pose: look.known.pose });
    this.look = look;
  }

  async matte(kind, asked) {
    const matte = await this.look.matte(kind, asked);
    return this.model.run("carry" + kind, { ...matte, ...this.known });
  }

  async withBodies() {
    return this.model.run("carry_bodies", { ...(await this.look.withBodies()), ...this.known });
  }
}

function framesOf(source, signal) {
  if (source?.getVideoTracks) return framesOfStream(source, signal);
  if (source?.requestVideoFrameCallback) return framesOfVideo(source, signal);
  if (typeof source === "object" && (source?.[Symbol.iterator] || source?.[Symbol.asyncIterator])) return source;
  throw new TypeError("follow takes a camera's stream, a <video>, or an iterable of photos");
}

async function* framesOfStream(stream, signal) {
  const video = Object.assign(document.createElement("video"), { srcObject: stream, muted: true, playsInline: true });
  try {
    await video.play();
    yield* framesOfVideo(video, signal);
  } finally {
    video.srcObject = null;
  }
}

/** The video itself, whenever it shows a new frame. Frames that pass while one is worked on are skipped. */
async function* framesOfVideo(video, signal) {
  let wake;
  let isNew = video.readyState >= video.HAVE_CURRENT_DATA;
  let request = video.requestVideoFrameCallback(function onFrame() {
    isNew = true;
    wake?.();
    request = video.requestVideoFrameCallback(onFrame);
  });
  // A track that the app stops fires no event, so the end is asked for.
  const timer = setInterval(() => wake?.(), 100);
  try {
    while (!(video.ended || video.srcObject?.active === false || signal?.aborted)) {
      if (video.error) throw new Error(`the video cannot be played: ${video.error.message}`);
      if (!isNew) await new Promise((resolve) => (wake = resolve));
      else {
        isNew = false;
        yield video;
      }
    }
  } finally {
    clearInterval(timer);
    video.cancelVideoFrameCallback(request);
  }
}
