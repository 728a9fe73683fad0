"""Simulated corrections: each click is the true outline's point farthest from the current one."""

from functools import partial

import cv2
import numpy as np

from headseg_runtime import Head, NoFaceError, Segmenter
from headseg_train.metrics import boundary, distance_to, iou

from .common import CELEB_SPLITS, Example, arguments, celeb, print_table, timed

CLICKS = 10


def corrected(head: Head, point: np.ndarray) -> Head:
    head = head.through(point)
    assert head.mask is not None
    return head


def click_through(example: Example, segmenter: Segmenter, method: str) -> tuple[list[float], list[float]]:
    """The IoU after each number of clicks, and each click's seconds."""
    try:
        head = segmenter.segment(example.rgb, method=method)
    except NoFaceError:
        return [0.0] * (CLICKS + 1), []
    contours, _ = cv2.findContours(example.mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    outline = max(contours, key=cv2.contourArea)[:, 0].astype(np.intp)
    ious, seconds = [iou(head.mask, example.mask)], []
    for _ in range(CLICKS):
        # With a margin, so that both outlines include their runs along the photo's edge.
        away = distance_to(boundary(np.pad(head.mask, 1)))[outline[:, 1] + 1, outline[:, 0] + 1]
        head, spent = timed(partial(corrected, head, outline[away.argmax()] + 0.5))
        ious.append(iou(head.mask, example.mask))
        seconds.append(spent)
    return ious, seconds


def main() -> None:
    options = arguments(__doc__, celeb=True)
    segmenter, examples = Segmenter.load(options.bundle), celeb(options.celeb, CELEB_SPLITS[options.split])
    rows = []
    for method in ("network", "color"):
        runs = [click_through(example, segmenter, method) for example in examples]
        means = np.mean([ious for ious, _ in runs], axis=0)
        milliseconds = 1000 * np.median([spent for _, seconds in runs for spent in seconds])
        rows.append([method, *means, f"{(means[5] - means[0]) / (1 - means[0]):.1%}", f"{milliseconds:.1f}"])
    print_table(["clicks", *map(str, range(CLICKS + 1)), "error removed by five", "ms a click"], rows)


if __name__ == "__main__":
    main()
