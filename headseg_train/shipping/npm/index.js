import { modelFrom, numbers, picture } from "./model.js";
import { pointOf, requestOf } from "./options.js";
import { pixelsOf } from "./pixels.js";
import { inputsOf, outlineOf, Scene } from "./scene.js";

export { follow } from "./follower.js";

export async function load(place) {
  const model = await modelFrom(place);
  for (const step of ["find", "matte", "paste"]) await model.session(step);
}

export async function cutout(photo, { near, ...options } = {}) {
  const request = await requestOf(options, (await modelFrom()).facts);
  const scene = await sceneOf(photo, { near });
  return scene.chosen.length ? scene.pictureOf(scene.chosen[0], request) : null;
}

export async function cutouts(photo, options = {}) {
  const request = await requestOf(options, (await modelFrom()).facts);
  const scene = await sceneOf(photo, { every: true });
  return Array.fromAsync(scene.chosen, (number) => scene.pictureOf(number, request));
}

export async function heads(photo) {
  const scene = await sceneOf(photo, { every: true });
  const { model, known } = scene;
  return Array.fromAsync(scene.chosen, async (number) => {
    const judged = await model.run("judge", { ...known, number: numbers([number]) });
    return {
      ...outlineOf(judged),
      confidence: judged.confidence.data[0],
      flags: model.facts.flags.filter((_, at) => judged.flags.data[at]),
      cutout: async (options = {}) => scene.pictureOf(number, await requestOf(options, model.facts)),
    };
  });
}

export async function segment(photo) {
  const scene = await sceneOf(photo);
  const { model, known, chosen } = scene;
  if (!chosen.length) return null;
  const plain = await scene.pictureOf(chosen[0], await requestOf({}, model.facts));
  const { alpha, parts, box, score } = await model.run("planes", { ...known, number: known.chosen, rgba: picture(plain) });
  return { width: plain.width, height: plain.height, alpha: alpha.data, parts: parts.data, box: [...box.data], score: score.data[0] };
}

async function sceneOf(photo, { near, every = false } = {}) {
  const model = await modelFrom();
  const pixels = await pixelsOf(photo, model.facts);
  return new Scene(model, await model.run("find", { ...inputsOf(pixels), every: numbers([every]), near: pointOf(near, pixels) }));
}
