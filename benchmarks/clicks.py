"""Simulated corrections on CelebAMask-HQ. Every click is an ideal one, and none lies on the photo's border."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from headseg_runtime import Head, NoFaceError, Segmenter
from headseg_runtime.image import geometry
from headseg_runtime.parts import Part
from headseg_train.metrics import boundary, distance_to, iou

from .common import CELEB_SPLITS, Example, arguments, celeb, print_table, timed

CLICKS, JAW_CLICKS = 5, 7
Clicker = Callable[[Head, np.ndarray], Callable[[], Head]]


def outline_click(head: Head, truth: np.ndarray) -> Callable[[], Head]:
    """At the point of the true outline that is farthest from the current one."""
    contours, _ = cv2.findContours(truth.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    points = max(contours, key=cv2.contourArea)[:, 0].astype(np.intp)
    points = points[((points > 0) & (points < len(truth) - 1)).all(axis=1)]
    if not len(points):
        return head.through
    # With a margin, so that the current outline includes its runs along the photo's edge.
    away = distance_to(boundary(np.pad(head.mask, 1)))[points[:, 1] + 1, points[:, 0] + 1]
    return partial(head.through, points[away.argmax()] + 0.5)


def region_click(head: Head, truth: np.ndarray) -> Callable[[], Head]:
    """At the deepest point of the largest wrong region."""
    candidates = []
    for wrong in (truth & ~head.mask, head.mask & ~truth):
        _, pieces, stats, _ = cv2.connectedComponentsWithStats(wrong.view(np.uint8))
        candidates += [pieces == 1 + stats[1:, cv2.CC_STAT_AREA].argmax()] if wrong.any() else []
    depth = distance_to(~np.pad(max(candidates, key=np.count_nonzero), 1))[1:-1, 1:-1]
    row, column = np.unravel_index(depth.argmax(), depth.shape)
    return partial(head.keep if truth[row, column] else head.drop, (column + 0.5, row + 0.5))


def click_through(head: Head, truth: np.ndarray, click: Clicker) -> tuple[list[float], list[float]]:
    """The IoU after each number of clicks, and each click's seconds."""
    ious, seconds = [iou(head.mask, truth)], []
    for _ in range(CLICKS):
        head, spent = timed(click(head, truth))
        ious.append(iou(head.mask, truth))
        seconds.append(spent)
    return ious, seconds


def neck_left(head: Head, example: Example) -> float | None:
    """After clicks at even steps along the line where the face meets the neck."""
    parts = example.truth.parts
    assert parts is not None
    neck, face = (np.equal(parts, part) for part in (Part.neck, Part.face))
    jaw = np.argwhere(neck & (distance_to(face) < 1.5))[:, ::-1] + 0.5
    if len(jaw) < 50 or neck.sum() < 0.02 * example.mask.sum():
        return None
    along = np.argsort(np.arctan2(*geometry.transform(example.frame.from_photo, jaw).T))
    clicks = jaw[along[np.linspace(0, len(jaw) - 1, JAW_CLICKS).astype(int)]]
    return float(head.through(*clicks).mask[neck].mean())


def main() -> None:
    options = arguments(__doc__, celeb=True, methods={"nargs": "+", "default": ["network", "color"]})
    segmenter, examples = Segmenter.load(options.bundle), celeb(options.celeb, CELEB_SPLITS[options.split])
    rows, necks = [], {}
    for method in options.methods:
        found = []
        for example in examples:
            try:
                found.append((segmenter.segment(example.rgb, method=method), example))
            except NoFaceError:
                continue
        for name, click in (("outline", outline_click), ("keep or drop", region_click)):
            ious, seconds = map(np.array, zip(*(click_through(h, e.mask, click) for h, e in found), strict=True))
            means, harmful = ious.mean(axis=0), (np.diff(ious) < -0.005).mean()
            removed = (means[-1] - means[0]) / (1 - means[0])
            rows.append([method, name, *means, f"{removed:.1%}", f"{harmful:.1%}", f"{1000 * np.median(seconds):.1f}"])
        necks[method] = float(np.mean([share for pair in found if (share := neck_left(*pair)) is not None]))
    print_table(["", "clicks", *map(str, range(CLICKS + 1)), "error removed", "lower the IoU by 0.005", "ms"], rows)
    for method, left in necks.items():
        print(f"{method}: seven jaw clicks leave {left:.1%} of the neck")


if __name__ == "__main__":
    main()
