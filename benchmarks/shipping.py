"""The single ONNX file against the runtime, and the three ways of shipping beside MediaPipe's Python package."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageOps

from headseg_runtime import Segmenter
from headseg_runtime.image import geometry
from headseg_runtime.image.photo import read_photo
from headseg_runtime.support.onnx_net import load_session
from headseg_train.shipping.single_file import agreements

from .common import CELEB_SPLITS, SCRIPTS, arguments, celeb, median_milliseconds, print_table, timed
from .in_javascript import LARGE, MEDIAPIPE, PHOTOS, blank_page, frame_rates, in_chromium, in_node

_CHANGES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "as they are": lambda rgb: rgb,
    "four times as large": lambda rgb: cv2.resize(rgb, None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC),
    "a quarter as large": lambda rgb: cv2.resize(rgb, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA),
    "tilted by 37 degrees, in a wide picture": lambda rgb: geometry.warp(
        rgb, geometry.similarity((0.8, 0.6), (0, -350)), (1000, 600), outside=90
    ),
}
# Each script defines `work`. This saves the first result, or prints the milliseconds of a small and a large photo.
_MEASURE = f"""
import sys, PIL.Image
if not sys.argv[1:]:
    work(PIL.Image.open("0.jpg")).save("head.png", compress_level=1)
    sys.exit()
import statistics, time
def timed(name):
    photo = PIL.Image.open(f"{{name}}.jpg"); photo.load()
    start = time.perf_counter(); work(photo); return 1000 * (time.perf_counter() - start)
print(*(statistics.median(map(timed, names)) for names in ([*range({PHOTOS})] * 3, ["large"] * 7)))
"""
_WHEEL = "from acme_heads import cutout as work"
_HEADSEG = """
from headseg_runtime import Segmenter
segmenter = Segmenter.load()
work = lambda photo: segmenter.segment(photo).cutout()
"""
_MEDIAPIPE = """
import mediapipe, numpy, PIL.Image
selfie = mediapipe.solutions.selfie_segmentation.SelfieSegmentation(model_selection=0)
def work(photo):
    rgb = numpy.asarray(photo)
    return PIL.Image.fromarray(numpy.dstack([rgb, (255 * selfie.process(rgb).segmentation_mask).astype("u1")]))
"""


def run(*command: object) -> str:
    return subprocess.check_output(list(map(str, command)), text=True, stderr=subprocess.DEVNULL)


def megabytes(path: Path | str) -> str:
    return f"{int(run('du', '-sb', path).split()[0]) / 1e6:.1f}"


def agreement(segmenter: Segmenter, sessions: Sequence[Any], photos: list[np.ndarray]) -> Iterator[list[object]]:
    for name, change in _CHANGES.items():
        ious = [
            agreements(segmenter, rgb, [session.run(["alpha"], {"image": rgb})[0] for session in sessions])
            for rgb in map(change, photos)
        ]
        yield [name, *(f"{mean:.4f}" for mean in np.mean(ious, axis=0))]


def in_python(name: str, python: Path, script: str) -> list[object]:
    start_up = np.median([timed(lambda: run(python, "-c", script + _MEASURE))[1] for _ in range(5)])
    small, large = map(float, run(python, "-c", script + _MEASURE, "more").split())
    return [name, megabytes(python.parents[1]), f"{start_up:.2f}", f"{small:.1f}", f"{large:.0f}"]


def javascript_row(name: str, size: str, times: Iterable[float]) -> list[object]:
    first, early, small, large = times
    return [name, size, f"{first / 1000:.2f}", f"{small:.1f} ({early:.1f} at first)", f"{large:.0f}"]


def main() -> None:
    options = arguments(
        __doc__,
        celeb=True,
        python={"type": Path, "help": "an interpreter with mediapipe==0.10.21"},
        clip={"type": lambda text: Path(text).resolve(), "help": "a clip of one head, to follow in Chromium"},
    )
    segmenter, examples = (
        Segmenter.load(options.bundle),
        celeb(options.celeb.resolve(), CELEB_SPLITS[options.split][: 2 * PHOTOS])[:PHOTOS],
    )
    everyday = [read_photo(path).image for path in sorted((options.data / "heads/test").glob("*.webp"))[::30]]
    portrait = ImageOps.fit(Image.open(min((options.data / "large").glob("*.jpg"))), LARGE)
    with tempfile.TemporaryDirectory() as temporary:
        os.chdir(temporary)
        for number, example in enumerate(examples):
            shutil.copy(example.path, f"{number}.jpg")
        portrait.save("large.jpg")
        for command in (
            ["export", options.bundle, "heads.onnx"],
            ["package", options.bundle, "--name", "acme-heads", "--version", "1"],
        ):
            run(SCRIPTS / "headseg-train", *command)
        run(SCRIPTS / "headseg-train", *command, "--npm")
        run(sys.executable, "-m", "venv", "--without-pip", "app")
        run(sys.executable, "-m", "pip", "--python", "app", "install", *Path("dist").glob("*.whl"))
        run("npm", "install", *(f"./{path}" for path in Path("dist").glob("*.tgz")))
        installed = megabytes("node_modules")
        run("npm", "install", MEDIAPIPE)
        # MediaPipe has no setting for its threads.
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

        session, start_up = timed(lambda: load_session(Path("heads.onnx").read_bytes()))
        photos = [example.rgb for example in examples]
        sessions = [session, load_session(Path("node_modules/acme-heads/heads.onnx").read_bytes())]
        print_table(["agreement", "the ONNX file", "npm's graph"], agreement(segmenter, sessions, photos + everyday))
        small, large = (
            median_milliseconds(lambda rgb: session.run(None, {"image": rgb}), some)
            for some in (photos * 3, [np.asarray(portrait)] * 7)
        )
        rows: list[Sequence[object]] = [
            ["the ONNX file", megabytes("heads.onnx"), f"{start_up:.2f}", f"{small:.1f}", f"{large:.0f}"],
            ["headseg itself", "", *in_python("", Path(sys.executable), _HEADSEG)[2:]],
            in_python("the wheel", Path("app/bin/python"), _WHEEL),
            javascript_row("npm package, in Node", installed, in_node()),
        ]
        with blank_page() as page:
            times, fetched = in_chromium(page)
            rows.append(javascript_row("npm package, in Chromium", f"{fetched:.1f}", times))
            if options.clip:
                header = ["640 x 480 in Chromium", "frames a second", "median ms", "95th percentile"]
                print_table(header, frame_rates(page, options.clip))
        rows += [in_python("MediaPipe, a whole person", options.python, _MEDIAPIPE)] if options.python else []
        print_table(["", "MB", "seconds to the first result", "ms for 512 px", "ms for 12 megapixels"], rows)


if __name__ == "__main__":
    main()
