// Follows one head from frame to frame. The networks look only now and then, and their answers are carried between.
import { modelFrom, numbers } from "./model.js";
import { pointOf, requestOf } from "./options.js";
import { pixelsOf } from "./pixels.js";
import { inputsOf, outlineOf, Scene } from "./scene.js";

// In frames. A head without a face may have turned away, or may be a thing that the follower has slipped onto.
const SEARCH_EVERY = 15;

export async function* follow(source, { near, signal } = {}) {
  const model = await modelFrom();
  await Promise.all(["find", "start", "follow", "matte", "carry", "paste"].map((step) => model.session(step)));
  let [known, look, views, track, faceless] = [null, null, null, 0, 0];
  for await (const frame of framesOf(source, signal)) {
    if (signal?.aborted) return;
    const pixels = await pixelsOf(frame, model.facts);
    const inputs = inputsOf(pixels);
    const goesOn = known && String(known.image.dims) === String(inputs.image.dims);
    known = goesOn ? await model.run("follow", { ...known, ...inputs }) : null;
    if (!known?.is_there.data[0]) known = null;
    faceless = known?.has_face.data[0] ? 0 : faceless + 1;
    if (!known || faceless % SEARCH_EVERY === 1) {
      const found = await model.run("find", { ...inputs, every: numbers([0]), near: pointOf(near, pixels) });
      if (found.chosen.size) {
        known = await model.run("start", { ...found, number: found.chosen });
        [views, track, faceless] = [null, track + 1, 0];
      }
    }
    if (known?.is_fresh.data[0]) look = new Look(model, known);
    const scene = known && new Carried(model, known, look, views);
    views = scene?.views;
    yield scene ? [headIn(scene, track)] : [];
  }
}

function headIn(scene, track) {
  const cutout = async (options = {}) => scene.pictureOf(0, await requestOf(options, scene.model.facts));
  return { track, ...outlineOf(scene.known), cutout };
}

/** A frame that the network has looked at. It keeps each matte and each placement that is made of it. */
class Look extends Scene {
  #made = new Map();

  matte(kind, asked) {
    return this.#once(`matte${kind} ${asked.without.data}`, () => super.matte(kind, asked));
  }

  placement(kind, asked) {
    return this.#once(keyOf(kind, asked), async () => super.placement(kind, asked, await this.cutout(kind, asked)));
  }

  #once(key, make) {
    if (!this.#made.has(key)) this.#made.set(key, make());
    return this.#made.get(key);
  }
}

/** A frame that takes its answers from the last look, moved as the head has moved since. */
class Carried extends Scene {
  /** `views` are the placements that the frame before has shown. */
  constructor(model, known, look, views) {
    super(model, { ...known, earlier_pose: look.known.pose });
    Object.assign(this, { look, viewsBefore: views, views: new Map() });
  }

  async matte(kind, asked) {
    const given = { ...(await this.look.matte(kind, asked)), ...this.known };
    return String(given.pose.data) === String(given.earlier_pose.data) ? given : this.model.run("carry" + kind, given);
  }

  async placement(kind, asked) {
    const [key, wanted] = [keyOf(kind, asked), await this.look.placement(kind, asked)];
    const shown_to_photo = this.viewsBefore?.get(key) ?? wanted.result_to_photo;
    const placed = await this.model.run("glide", { ...wanted, ...this.known, shown_to_photo });
    this.views.set(key, placed.result_to_photo);
    return placed;
  }

  async knownFor(bodies) {
    return bodies ? this.model.run("carry_bodies", { ...(await this.look.knownFor(bodies)), ...this.known }) : this.known;
  }
}

function keyOf(kind, { without, plan }) {
  return `placement${kind} ${without.data} ${plan.data}`;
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
