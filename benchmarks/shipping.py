"""The single ONNX file against the runtime, and the three ways of shipping beside MediaPipe's Python package."""

import functools
import http.server
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from headseg_runtime import NoFaceError, Segmenter
from headseg_runtime.image import geometry
from headseg_runtime.image.photo import read_photo
from headseg_runtime.support.onnx_net import load_session
from headseg_train.metrics import iou

from .common import CELEB_SPLITS, SCRIPTS, arguments, celeb, median_milliseconds, print_table, timed

_CHANGES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "as they are": lambda rgb: rgb,
    "four times as large": lambda rgb: cv2.resize(rgb, None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC),
    "a quarter as large": lambda rgb: cv2.resize(rgb, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA),
    "tilted by 37 degrees, in a wide picture": lambda rgb: geometry.warp(
        rgb, geometry.similarity((0.8, 0.6), (0, -350)), (1000, 600), outside=90
    ),
}
# Each prints the milliseconds of a photo, after the first. With the argument 0, it only saves that first one.
_LOOP = """
import statistics, sys, time
def timed():
    start = time.perf_counter(); work(); return 1000 * (time.perf_counter() - start)
print(statistics.median([timed() for _ in range(int(sys.argv[1]))] or [0]))
"""
_WHEEL = """
import acme_heads, PIL.Image
photo = PIL.Image.open("photo.jpg"); work = lambda: acme_heads.cutout(photo)
work().save("head.png", compress_level=1)
"""
_MEDIAPIPE = """
import mediapipe, numpy, PIL.Image
selfie = mediapipe.solutions.selfie_segmentation.SelfieSegmentation(model_selection=0)
photo = PIL.Image.open("photo.jpg")
def work():
    rgb = numpy.asarray(photo)
    return PIL.Image.fromarray(numpy.dstack([rgb, (255 * selfie.process(rgb).segmentation_mask).astype("u1")]))
work().save("head.png", compress_level=1)
"""
_IN_JAVASCRIPT = """async (heads, photo) => {
  const times = [];
  for (let round = 0; round < 21; round++) {
    const start = performance.now();
    await heads.cutout(photo);
    times.push(performance.now() - start);
  }
  return [times[0], times.sort((one, other) => one - other)[10]];
}"""


def run(*command: object) -> str:
    return subprocess.check_output(list(map(str, command)), text=True, stderr=subprocess.DEVNULL)


def megabytes(path: Path | str) -> str:
    return f"{int(run('du', '-sb', path).split()[0]) / 1e6:.1f}"


def agreement(segmenter: Segmenter, session: Any, photos: list[np.ndarray]) -> Iterator[list[object]]:
    for name, change in _CHANGES.items():
        ious = []
        for rgb in map(change, photos):
            [alpha] = session.run(["alpha"], {"image": rgb})
            try:
                ious.append(iou(alpha > 0.5, segmenter.segment(rgb).alpha > 0.5))
            except NoFaceError:
                ious.append(float(not alpha.any()))
        yield [name, f"{np.mean(ious):.4f}", np.percentile(ious, 5)]


def in_python(name: str, python: Path, script: str) -> list[object]:
    start_up = np.median([timed(lambda: run(python, "-c", script + _LOOP, 0))[1] for _ in range(7)])
    return [
        name,
        megabytes(python.parents[1]),
        f"{start_up:.2f}",
        f"{float(run(python, '-c', script + _LOOP, 30)):.1f}",
    ]


def in_javascript() -> Iterator[list[object]]:
    from playwright.sync_api import sync_playwright

    read_photo("photo.jpg").image.tofile("photo.rgb")
    script = (
        "import * as heads from 'acme-heads'; import fs from 'node:fs'; import { env } from 'onnxruntime-web';"
        "env.wasm.numThreads = 1; const photo = { data: fs.readFileSync('photo.rgb'), width: 512, height: 512 };"
        f"console.log(...await ({_IN_JAVASCRIPT})(heads, photo))"
    )
    first, usual = map(float, run("node", "--input-type=module", "-e", script).split())
    yield ["npm package, in Node", megabytes("node_modules"), f"{first / 1000:.2f}", f"{usual:.1f}"]
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=".")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        ).new_page()
        page.goto(f"http://127.0.0.1:{server.server_port}/node_modules/acme-heads/example.html")
        photo = "await createImageBitmap(await (await fetch('/photo.jpg')).blob())"
        first, usual = page.evaluate(f"async () => ({_IN_JAVASCRIPT})(await import('./index.js'), {photo})")
        fetched = page.evaluate(
            "performance.getEntriesByType('resource').reduce((sum, r) => sum + r.encodedBodySize, 0)"
        )
        server.shutdown()
    yield ["npm package, in Chromium", f"{fetched / 1e6:.1f}", f"{first / 1000:.2f}", f"{usual:.1f}"]


def main() -> None:
    options = arguments(__doc__, celeb=True, python={"type": Path, "help": "an interpreter with mediapipe==0.10.21"})
    segmenter, examples = (
        Segmenter.load(options.bundle),
        celeb(options.celeb.resolve(), CELEB_SPLITS[options.split][:40]),
    )
    everyday = [read_photo(path).image for path in sorted((options.data / "heads/test").glob("*.webp"))[::10]]
    with tempfile.TemporaryDirectory() as temporary:
        os.chdir(temporary)
        shutil.copy(examples[0].path, "photo.jpg")
        for command in (["export", options.bundle, "heads.onnx"], ["package", options.bundle, "--name", "acme-heads"]):
            run(SCRIPTS / "headseg-train", *command)
        run(SCRIPTS / "headseg-train", *command, "--npm")
        run(sys.executable, "-m", "venv", "app")
        run("app/bin/pip", "install", *Path("dist").glob("*.whl"))
        run("npm", "install", *(f"./{path}" for path in Path("dist").glob("*.tgz")))
        # MediaPipe has no setting for its threads.
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

        session, start_up = timed(lambda: load_session(Path("heads.onnx").read_bytes()))
        photos = [example.rgb for example in examples]
        print_table(["photos", "agreement", "5th percentile"], agreement(segmenter, session, photos + everyday))
        usual = median_milliseconds(lambda rgb: session.run(None, {"image": rgb}), photos)
        rows: list[Sequence[object]] = [
            ["the ONNX file", megabytes("heads.onnx"), f"{start_up:.2f}", f"{usual:.1f}"],
            in_python("the wheel", Path("app/bin/python"), _WHEEL),
            *in_javascript(),
        ]
        rows += [in_python("MediaPipe, a whole person", options.python, _MEDIAPIPE)] if options.python else []
        print_table(["", "MB", "seconds to the first result", "ms a 512 px photo"], rows)


if __name__ == "__main__":
    main()
