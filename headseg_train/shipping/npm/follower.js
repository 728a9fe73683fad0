// Follows one head from frame to frame. The networks look only now and then, and their answers are carried between.
import { modelFrom, numbers } from "./model.js";
import { pointOf, requestOf } from "./options.js";
import { pasted, pixelsOf } from "./pixels.js";
import { inputsOf, outlineOf, Scene } from "./scene.js";

// In frames. A head without a face may have turned away, or may be a thing that the follower has slipped onto.
const SEARCH_EVERY = 15;

export async function* follow(source, { near, signal } = {}) {
  const model = await modelFrom();
  await Promise.all(["find", "start", "follow", "matte", "carry", "paste", "paste_shown"].map((step) => model.session(step)));
  let [known, scene, track, faceless] = [null, null, 0, 0];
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
        [scene, track, faceless] = [null, track + 1, 0];
      }
    }
    scene = known && new Carried(model, known, scene);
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
  /** It keeps no hold on the frame `before`, or all frames would stay in memory. */
  constructor(model, known, before) {
    const look = known.is_fresh.data[0] ? new Look(model, known) : before.look;
    super(model, { ...known, earlier_pose: look.known.pose });
    Object.assign(this, { look, viewsBefore: before?.views, views: new Map() });
    // While the head stands still, one frame decides the alpha, or the camera's noise would make the edge shimmer.
    this.judged = look === before?.look && isSame(known.pose, before.known.pose) ? before.judged : known.image;
  }

  async matte(kind, asked) {
    const given = { ...(await this.look.matte(kind, asked)), ...this.known };
    return isSame(given.pose, given.earlier_pose) ? given : this.model.run("carry" + kind, given);
  }

  async cutout(kind, asked) {
    const { image } = this.known;
    if (this.judged === image) return super.cutout(kind, asked);
    const given = { ...(await this.matte(kind, asked)), image: this.judged, shown: image };
    return pasted({ ...(await this.model.run("paste_shown" + kind, given)), image });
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

function isSame(one, other) {
  return one.data.every((value, at) => value === other.data[at]);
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
