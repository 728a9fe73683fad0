"""The matte: its alpha on unseen people pasted on unseen backgrounds, and its IoU and time on real photos."""

import io
import os
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from headseg_runtime import NoFaceError, Segmenter
from headseg_runtime.image import geometry
from headseg_runtime.image.photo import read_photo
from headseg_runtime.image.pyramid import Pyramid
from headseg_runtime.parts import Part
from headseg_runtime.support.onnx_net import load_session
from headseg_train.metrics import iou
from headseg_train.shipping.single_file import single_file

from .common import CELEB_SPLITS, Example, arguments, backgrounds, celeb, portraits, print_table, timed

Matter = Callable[[np.ndarray], np.ndarray]


def pasted(example: Example, matte: Path, wall: Pyramid, cloth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The head on shoulders before the wall, saved as a camera's JPEG; and its true RGBA."""
    head, side = read_photo(matte), len(example.rgb)
    assert head.opacity is not None
    behind = wall.warp(geometry.scaling(min(wall.size) / side), (side, side))
    frame = example.frame
    middle = geometry.transform(frame.to_photo, np.array([1.3 * frame.centre, 5.3]))
    cv2.ellipse(behind, (tuple(middle), (6.4 * frame.unit, 6 * frame.unit), 0), cloth.tolist(), cv2.FILLED, cv2.LINE_AA)
    picture, stream = Image.fromarray(behind), io.BytesIO()
    picture.paste(Image.fromarray(head.colors), mask=Image.fromarray(head.opacity))
    picture.save(stream, "JPEG", quality=92)
    return np.asarray(Image.open(stream)), np.dstack([head.colors, head.opacity])


def robust_video_matting(file: Path) -> Matter:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(file, settings)
    blank = {f"r{number}i": np.zeros((1, 1, 1, 1), np.float32) for number in range(1, 5)}

    def rgba(rgb: np.ndarray) -> np.ndarray:
        feed = {"src": cv2.dnn.blobFromImage(rgb, 1 / 255), "downsample_ratio": np.array([0.8], np.float32)}
        colors, alpha = session.run(["fgr", "pha"], feed | blank)
        return cv2.convertScaleAbs(np.vstack([colors[0], alpha[0]]).transpose(1, 2, 0), alpha=255)

    return rgba


def as_rgba(colors: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    return np.dstack([colors, cv2.convertScaleAbs(alpha, alpha=255)])


def main() -> None:
    options = arguments(__doc__, celeb=True, rvm={"type": Path, "help": "rvm_mobilenetv3_fp32.onnx"})
    segmenter, walls, rng = (
        Segmenter.load(options.bundle),
        backgrounds(options.data, unseen=True),
        np.random.default_rng(0),
    )
    matters: dict[str, Matter] = {
        "headseg's mask alone": lambda rgb: np.dstack([rgb, segmenter.segment(rgb).mask * np.uint8(255)]),
        "headseg": lambda rgb: segmenter.segment(rgb).rgba,
    }
    light = load_session(single_file(segmenter.bundle, with_colors=True, light=True))
    matters["the npm package's graph"] = lambda rgb: as_rgba(*light.run(["colors", "alpha"], {"image": rgb}))
    matters |= {"RobustVideoMatting": robust_video_matting(options.rvm)} if options.rvm else {}
    results = defaultdict(list)
    for number, example in enumerate(portraits((options.data / "heads/test").glob("london*.json"))):
        matte = options.data / "mattes/test" / example.path.name
        rgb, truth = pasted(example, matte, walls[number % len(walls)], rng.integers(20, 200, 3))
        # Down to the chin, so that clothes, which the peer keeps, do not count.
        above = np.s_[: np.flatnonzero(np.any(example.truth.parts == Part.face, axis=1))[-1]]
        wanted = truth[above] / 255
        soft = wanted[..., 3] * ((wanted[..., 3] > 0.1) & (wanted[..., 3] < 0.9))
        for name, matter in matters.items():
            rgba, seconds = timed(lambda matter=matter, rgb=rgb: matter(rgb))  # type: ignore[misc]
            errors, seen = np.abs(rgba[above] / 255 - wanted), soft * (rgba[above][..., 3] > 0)
            fringe = np.average(errors[..., :3].mean(axis=2), weights=seen)
            results[name].append((errors[..., 3].sum() / wanted[..., 3].sum(), fringe, 1000 * seconds))
    rows = [
        [name, f"{np.mean(errors):.2%}", f"{np.median(errors):.2%}", np.mean(fringes), f"{np.median(times):.1f}"]
        for name, (errors, fringes, times) in ((name, np.transpose(values)) for name, values in results.items())
    ]
    print_table(["pasted, 640 pixels", "alpha error", "its median", "colour error of soft pixels", "ms"], rows)

    real = []
    for example in celeb(options.celeb, CELEB_SPLITS[options.split]):
        try:
            rgba, seconds = timed(lambda example=example: matters["headseg"](example.rgb))  # type: ignore[misc]
            real.append(
                (iou(segmenter.segment(example.rgb).mask, example.mask), iou(rgba[..., 3] > 127, example.mask), seconds)
            )
        except NoFaceError:
            continue
    of_mask, of_alpha, _ = np.mean(real, axis=0)
    milliseconds = 1000 * np.median(real, axis=0)[2]
    print(
        f"CelebAMask-HQ: IoU {of_mask:.4f} of the mask, {of_alpha:.4f} of alpha at 0.5; {milliseconds:.1f} ms to RGBA"
    )


if __name__ == "__main__":
    main()
