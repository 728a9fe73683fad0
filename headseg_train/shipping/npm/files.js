// Finds the model and onnxruntime's own files, in a browser, in Node, and in a server that was bundled.
import { env } from "onnxruntime-web";

// Not imported, or a bundler for browsers would look for it.
const fs = globalThis.process?.getBuiltinModule?.("node:fs");

if (fs) {
  // A bundler copies these beside its output and points the URLs there. Without one, onnxruntime finds them itself.
  const mjs = new URL("onnxruntime-web/ort-wasm-simd-threaded.mjs", import.meta.url);
  const wasm = new URL("onnxruntime-web/ort-wasm-simd-threaded.wasm", import.meta.url);
  if (fs.existsSync(wasm)) env.wasm.wasmPaths ??= { mjs: mjs.href, wasm: wasm.href };
}

export function ownModel() {
  const beside = new URL("./heads.onnx", import.meta.url);
  if (!beside.pathname.includes("/.vite/deps/")) return beside;
  // The development server of Vite 7 moves the code of a package to that folder, and leaves its other files behind.
  env.wasm.wasmPaths ??= { wasm: new URL("../../onnxruntime-web/dist/ort-wasm-simd-threaded.wasm", beside).href };
  return new URL("../../PACKAGE_NAME/heads.onnx", beside);
}

export async function bytesOf(model) {
  if (model instanceof Uint8Array) return model;
  const place = String(model);
  if (fs && !/^(https?|data|blob):/i.test(place)) return fs.promises.readFile(/^file:/i.test(place) ? new URL(place) : place);
  const response = await fetch(model);
  if (!response.ok) throw new Error(`${model}: ${response.status} ${response.statusText}`);
  return new Uint8Array(await response.arrayBuffer());
}
