// The heads that the model has found in one photo, and the order in which its steps make a picture of one.
import { numbers, picture } from "./model.js";
import { checkSize, imageData, isTranslucent, pasted } from "./pixels.js";

export function inputsOf(pixels) {
  return {
    image: picture(pixels),
    photo_size: numbers([pixels.width, pixels.height]),
    is_translucent: numbers([isTranslucent(pixels)]),
    coarseness: numbers([1]),
  };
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

  async pictureOf(number, request) {
    const { model } = this;
    const { kind, isBlur, isPlain } = request;
    const asked = { ...request.inputs, number: numbers([number]) };
    const cutout = await this.cutout(kind, asked);
    if (isPlain) return imageData(cutout.data, cutout.width, cutout.height);

    const { result_to_photo, result_size } = await this.placement(kind, asked, cutout);
    const [width, height] = result_size.data;
    checkSize(width, height, model.facts);
    const needsPerson = isBlur && !model.facts.refusals.shoulders;
    const person = needsPerson ? picture(kind ? cutout : await this.cutout("_shoulders", asked)) : undefined;
    const given = { ...(await this.knownFor(needsPerson)), ...asked, rgba: picture(cutout), person, result_to_photo, result_size };
    return imageData((await model.run((isBlur ? "blur" : "paint") + kind, given)).picture.data, width, height);
  }

  async cutout(kind, asked) {
    return pasted(await this.model.run("paste" + kind, await this.matte(kind, asked)));
  }

  async placement(kind, asked, cutout) {
    return this.model.run("place" + kind, { ...(await this.knownFor(kind)), ...asked, rgba: picture(cutout) });
  }

  async matte(kind, asked) {
    return this.model.run("matte" + kind, { ...(await this.knownFor(kind)), ...asked });
  }

  async knownFor(bodies) {
    return bodies ? (this.#withBodies ??= this.model.run("bodies", this.known)) : this.known;
  }
}

export function outlineOf({ box, eyes, score }) {
  return { box: [...box.data], eyes: [[...eyes.data.subarray(0, 2)], [...eyes.data.subarray(2)]], score: score.data[0] };
}
