// Runs the steps that the model's file holds as JSON on its last line. Each is loaded when it is first needed.
import { InferenceSession, Tensor } from "onnxruntime-web";
import { bytesOf, ownModel } from "./files.js";

let loading;

/** The first call decides where the model comes from. One that failed may be tried again. */
export function modelFrom(place = ownModel()) {
  loading ??= bytesOf(place).then((bytes) => new Model(bytes, place));
  loading.catch(() => (loading = undefined));
  return loading;
}

export function numbers(values, dims = [values.length]) {
  return new Tensor(Float32Array.from(values), dims);
}

export function picture({ data, width, height }) {
  return new Tensor(new Uint8Array(data.buffer, data.byteOffset, data.length), [height, width, 4]);
}

class Model {
  #bytes;
  #sessions = new Map();

  constructor(bytes, place) {
    this.#bytes = bytes;
    try {
      this.facts = JSON.parse(new TextDecoder().decode(bytes.subarray(bytes.lastIndexOf(10))));
    } catch {
      throw new Error(`${place === bytes ? "what was given" : place} is not this package's heads.onnx`);
    }
  }

  session(step) {
    if (!this.#sessions.has(step)) this.#sessions.set(step, this.#loaded(this.facts.steps[step]));
    return this.#sessions.get(step).catch((error) => {
      this.#sessions.delete(step);
      throw error;
    });
  }

  /** All that is given, of which the step takes what it needs, and all that the step adds or renews. */
  async run(step, given) {
    const session = await this.session(step);
    const made = await session.run(Object.fromEntries(session.inputNames.map((name) => [name, given[name]])));
    return { ...given, ...Object.fromEntries(Object.entries(made).map(([name, value]) => [name.replace(/^new_/, ""), value])) };
  }

  async #loaded({ graph, has_network }) {
    const packed = new Blob([Uint8Array.from(atob(graph), (letter) => letter.charCodeAt(0))]);
    const bytes = await new Response(packed.stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
    const options = {
      executionProviders: ["wasm"],
      externalData: [{ path: "heads.onnx", data: this.#bytes }],
      graphOptimizationLevel: has_network ? "all" : "disabled",
      extra: { optimization: { disable_specified_optimizers: this.facts.idle_optimizers.join(";") } },
      // Its warnings are about rewrites that it leaves out.
      logSeverityLevel: 3,
    };
    return InferenceSession.create(new Uint8Array(bytes), options);
  }
}
