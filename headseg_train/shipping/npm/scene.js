// The heads that the model has found in one photo, and the order in which its steps make a picture of one.
import { numbers, picture } from "./model.js";
import { checkSize, imageData, isTranslucent, pasted } from "./pixels.js";

export function inputsOf(pixels) {
  return { image: picture(pixels), photo_size: numbers([pixels.width, pixels.height]), is_translucent: numbers([isTranslucent(pixels)]) };
}

export class Scene {
  #withBodies;

  constructor(model, known) {
    Object.assign(this, { model, known });
  }

  /** Their numbers, the largest first. */
  get chosen() {
    return [...this.known.chosen.data];
  }

  async pictureOf(number, { kind, isBlur, isPlain, inputs }) {
    const { model } = this;
    const asked = { ...inputs, number: numbers([number]) };
    const cut = async (kind) => pasted(await model.run("paste" + kind, await this.matte(kind, asked)));
    const cutout = await cut(kind);
    if (isPlain) return imageData(cutout.data, cutout.width, cutout.height);

    const needsPerson = isBlur && !model.facts.refusals.shoulders;
    const person = needsPerson ? picture(kind ? cutout : await cut("_shoulders")) : undefined;
    const known = kind || needsPerson ? await this.withBodies() : this.known;
    const placed = await model.run("place" + kind, { ...known, ...asked, rgba: picture(cutout), person });
    const [width, height] = placed.result_size.data;
    checkSize(width, height, model.facts);
    return imageData((await model.run((isBlur ? "blur" : "paint") + kind, placed)).picture.data, width, height);
  }

  async matte(kind, asked) {
    return this.model.run("matte" + kind, { ...(kind ? await this.withBodies() : this.known), ...asked });
  }

  withBodies() {
    return (this.#withBodies ??= this.model.run("bodies", this.known));
  }
}

export function outlineOf({ box, eyes, score }) {
  return { box: [...box.data], eyes: [[...eyes.data.subarray(0, 2)], [...eyes.data.subarray(2)]], score: score.data[0] };
}
