"""From a decoded 512 px photo to its mask, eyes included, on one core: headseg beside its peers."""

import os
import subprocess
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np

from headseg_runtime import NoFaceError, Segmenter
from headseg_train.metrics import boundary_f, iou

from .color_stages import grabcut
from .common import CELEB_SPLITS, arguments, celeb, print_table, timed

# All take turns on this many photos, so that a slow spell of the machine hits all alike.
TURN = 20


def our_mask(segmenter: Segmenter, rgb: np.ndarray, method: str) -> np.ndarray:
    try:
        return segmenter.segment(rgb, method=method).mask
    except NoFaceError:
        return np.zeros(rgb.shape[:2], bool)


def main() -> None:
    options = arguments(
        __doc__,
        celeb=True,
        python={"required": True, "help": "an interpreter with mediapipe==0.10.21 and onnxruntime"},
        yunet={"required": True, "help": "yunet_n_320_320.onnx"},
        pan={"required": True, "help": "PAN's best_model_simplifier.onnx"},
    )
    # MediaPipe has no setting for its threads.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    segmenter, examples = Segmenter.load(options.bundle), celeb(options.celeb, CELEB_SPLITS[options.split])
    command = [options.python, "-P", str(Path(__file__).with_name("peer_worker.py")), options.yunet, options.pan]
    scores, seconds = defaultdict(list), defaultdict(list)
    with (
        tempfile.TemporaryDirectory() as temporary,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as worker,
    ):
        assert worker.stdin and worker.stdout
        for start in range(0, len(examples), TURN):
            turn, file = examples[start : start + TURN], f"{temporary}/photos.npy"
            np.save(file, [example.rgb for example in turn])
            results = {
                f"headseg, {method}": [timed(partial(our_mask, segmenter, example.rgb, method)) for example in turn]
                for method in ("network", "color")
            }
            for peer in ("MediaPipe", "PAN"):
                print(peer, file, file=worker.stdin, flush=True)
                spent = list(map(float, worker.stdout.readline().split()))
                results[peer] = list(zip(np.load(f"{file}.masks.npy"), spent, strict=True))
            results["GrabCut, given the eyes"] = [
                timed(partial(grabcut, example, segmenter.bundle)) for example in turn[:2]
            ]
            for name, pairs in results.items():
                for example, (mask, time) in zip(turn, pairs, strict=False):
                    scores[name].append((iou(mask, example.mask), boundary_f(mask, example.mask, example.frame.unit)))
                    seconds[name].append(time)
    times = {name: 1000 * float(np.median(spent)) for name, spent in seconds.items()}
    ours = {name: times["headseg, color" if "GrabCut" in name else "headseg, network"] for name in times}
    rows = [
        [
            name,
            len(pairs),
            *np.mean(pairs, axis=0),
            f"{times[name]:.1f}",
            f"{1000 * np.mean(seconds[name][1:]):.1f}",
            "" if "headseg" in name else f"{times[name] / ours[name]:.2f}",
        ]
        for name, pairs in scores.items()
    ]
    print_table(["", "photos", "IoU", "boundary F", "median ms", "mean ms", "times headseg's time"], rows)


if __name__ == "__main__":
    main()
