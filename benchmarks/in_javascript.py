"""The npm package's rows of `benchmarks.shipping`. It works in a folder in which the package is installed."""

import http.server
import itertools
import json
import shutil
import subprocess
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from headseg_runtime.image.photo import read_photo

PHOTOS, LARGE = 20, (3000, 4000)
MEDIAPIPE = "@mediapipe/selfie_segmentation"
_CAMERA, _FRAMES, _WARMING = (640, 480), 240, 60
# The engine optimises WebAssembly while it runs, so the first two passes over the photos are timed apart.
_STILLS = f"""async (heads, read) => {{
  async function median(names) {{
    const times = [];
    for (const name of names) {{
      const photo = await read(name);
      const start = performance.now();
      await heads.cutout(photo);
      times.push(performance.now() - start);
    }}
    return times.sort((one, other) => one - other)[times.length >> 1];
  }}
  const passes = (count) => Array.from({{ length: count * {PHOTOS} }}, (_, index) => index % {PHOTOS});
  return [await median([0]), await median(passes(2)), await median(passes(2)), await median(Array(5).fill("large"))];
}}"""
_BITMAP = "async (name) => createImageBitmap(await (await fetch(`/${name}.jpg`)).blob())"
# Each gets the frames and a canvas, and yields once it has drawn the next frame's cutout there.
_FOLLOWING = """async function* (frames, context) {
  const { follow } = await import("acme-heads");
  for await (const [head] of follow(frames)) yield head && context.putImageData(await head.cutout(OPTIONS), 0, 0);
}"""
_SELFIE = f"""async function* (frames, context) {{
  const folder = "/node_modules/{MEDIAPIPE}/", src = folder + "selfie_segmentation.js";
  const script = Object.assign(document.createElement("script"), {{ src }});
  await new Promise((resolve) => (document.head.appendChild(script).onload = resolve));
  const selfie = new SelfieSegmentation({{ locateFile: (name) => folder + name }});
  selfie.setOptions({{ modelSelection: 1, useCpuInference: true }});
  selfie.onResults(({{ image, segmentationMask }}) => {{
    context.globalCompositeOperation = "copy";
    context.drawImage(segmentationMask, 0, 0);
    context.globalCompositeOperation = "source-in";
    context.drawImage(image, 0, 0);
    context.getImageData(0, 0, 1, 1);
  }});
  for (const image of frames) yield await selfie.send({{ image }});
}}"""
_WAYS = {
    "the follower": _FOLLOWING.replace("OPTIONS", "{}"),
    "the same, to a round avatar of 256 px": _FOLLOWING.replace("OPTIONS", "{ size: 256, round: true }"),
    "MediaPipe's npm package, for a whole person": _SELFIE,
}


@contextmanager
def blank_page() -> Iterator[Any]:
    from playwright.sync_api import sync_playwright

    class Files(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *arguments: Any) -> None:
            pass

    imports = {
        "acme-heads": "/node_modules/acme-heads/index.js",
        "onnxruntime-web": "/node_modules/onnxruntime-web/dist/ort.wasm.min.mjs",
    }
    Path("blank.html").write_text(f'<script type="importmap">{json.dumps({"imports": imports})}</script>')
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Files) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        flags = ["--disable-background-networking", "--disable-component-update"]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags).new_page()
        page.goto(f"http://127.0.0.1:{server.server_port}/blank.html")
        yield page
        server.shutdown()


def in_node() -> list[float]:
    """The milliseconds of the first photo, of early and later small ones, and of a large one."""
    for path in Path().glob("*.jpg"):
        read_photo(path).image.tofile(path.with_suffix(".rgb"))
    script = f"""
    import * as heads from "acme-heads"; import fs from "node:fs"; import {{ env }} from "onnxruntime-web";
    env.wasm.numThreads = 1;
    const read = (name) => {{
      const [width, height] = name === "large" ? {list(LARGE)} : [512, 512];
      return {{ data: fs.readFileSync(name + ".rgb"), width, height }};
    }};
    console.log(...await ({_STILLS})(heads, read));
    """
    return list(map(float, subprocess.check_output(["node", "--input-type=module", "-e", script]).split()))


def in_chromium(page: Any) -> tuple[list[float], float]:
    """The same, and the megabytes that the page has fetched."""
    times = page.evaluate(f"async () => ({_STILLS})(await import('acme-heads'), {_BITMAP})")
    files = page.evaluate("performance.getEntriesByType('resource').map((file) => file.toJSON())")
    return times, sum(file["encodedBodySize"] for file in files if "node_modules" in file["name"]) / 1e6


def frame_rates(page: Any, clip: Path) -> Iterable[list[object]]:
    """From a decoded frame to its cutout on a canvas, with no wait for a camera. The first frames only warm up."""
    import av

    Path("frames").mkdir(exist_ok=True)
    with av.open(clip) as container:
        for number, frame in enumerate(itertools.islice(container.decode(video=0), _WARMING + _FRAMES)):
            ImageOps.fit(Image.fromarray(frame.to_ndarray(format="rgb24")), _CAMERA).save(
                f"frames/{number}.jpg", quality=95
            )
    for name, way in _WAYS.items():
        script = f"""async () => {{
          const read = (_, number) => ({_BITMAP})(`frames/${{number}}`);
          window.clip ??= await Array.fromAsync({{ length: {number + 1} }}, read);
          const canvas = document.createElement("canvas");
          [canvas.width, canvas.height] = {list(_CAMERA)};
          const times = [];
          for await (const _ of ({way})(clip, canvas.getContext("2d"))) times.push(performance.now());
          return times;
        }}"""
        times = np.diff(page.evaluate(script))[_WARMING:]
        yield [name, f"{1000 / times.mean():.1f}", *(f"{time:.0f}" for time in np.percentile(times, (50, 95)))]
