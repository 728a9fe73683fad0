"""The color method stage by stage, and GrabCut, from bundles of 40 annotations with the labelled eyes."""

import shutil
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from headseg_runtime import Segmenter, polar
from headseg_runtime.bundle.contents import Bundle
from headseg_runtime.color.evidence import ColorEvidence
from headseg_runtime.image import geometry
from headseg_runtime.image.raster import fill_outline
from headseg_runtime.support.odds import sigmoid
from headseg_train.metrics import boundary_f, iou

from .common import ROOT, Example, arguments, build, portraits, print_table, timed

DRAWS = 5


def grabcut(example: Example, bundle: Bundle) -> np.ndarray:
    """Five iterations, seeded from the same prior."""
    height, width = example.mask.shape
    points = np.stack(np.meshgrid(np.arange(width), np.arange(height)), axis=-1) + 0.5
    to_face = np.linalg.inv(example.frame.to_photo)
    prior = sigmoid(bundle.polar.prior_image.logits_at(geometry.transform(to_face, points)))
    trimap = bundle.settings.trimap
    cuts = [prior < trimap.background_below, prior < 0.5, prior < trimap.head_above]
    labels = np.select(cuts, [cv2.GC_BGD, cv2.GC_PR_BGD, cv2.GC_PR_FGD], cv2.GC_FGD).astype(np.uint8)
    cv2.setRNGSeed(0)
    cv2.grabCut(example.rgb, labels, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 5, cv2.GC_INIT_WITH_MASK)
    return np.isin(labels, (cv2.GC_FGD, cv2.GC_PR_FGD))


def color_mask(example: Example, segmenter: Segmenter) -> np.ndarray:
    return segmenter.segment(example.rgb, eyes=example.eyes).mask


def main() -> None:
    options = arguments(__doc__)
    tests = portraits((options.data / "portraits/test").glob("*.json"))
    pool = sorted((options.data / "portraits/train").glob("*.json"))
    scores, seconds = defaultdict(list), defaultdict(list)
    with tempfile.TemporaryDirectory() as temporary:
        for draw in range(DRAWS):
            folder = Path(temporary, str(draw))
            folder.mkdir()
            for index in np.random.default_rng(draw).choice(len(pool), 40, replace=False):
                for file in pool[index].parent.glob(f"{pool[index].stem}.*"):
                    shutil.copy(file, folder)
            build(folder, "--base", "none", folder=Path(temporary))
            segmenter = Segmenter.load(f"{temporary}/artifacts@latest")
            bundle = segmenter.bundle
            for number, example in enumerate(tests):
                head, size = segmenter.segment(example.rgb, eyes=example.eyes), example.mask.shape[::-1]
                masks = {
                    "mean shape": fill_outline(polar.outline_of(bundle.polar.shapes.mean, example.frame), size),
                    "rough stage": fill_outline(
                        ColorEvidence(head.photo, head.frame, bundle.polar, bundle.settings).rough_outline, size
                    ),
                    "Cluster Cutting": head.mask,
                }
                # GrabCut is slow, so it sees each photo with one of the bundles.
                if number % DRAWS == draw:
                    seconds["Cluster Cutting"].append(timed(partial(color_mask, example, segmenter))[1])
                    masks["GrabCut"], spent = timed(partial(grabcut, example, segmenter.bundle))
                    seconds["GrabCut"].append(spent)
                for stage, mask in masks.items():
                    scores[stage].append((iou(mask, example.mask), boundary_f(mask, example.mask, example.frame.unit)))
        _, starter_seconds = build(ROOT / "annotations", "--store", "starter", folder=Path(temporary))

    times = {stage: 1000 * float(np.median(spent)) for stage, spent in seconds.items()}
    rows = [
        [stage, *np.mean(pairs, axis=0), f"{times[stage]:.1f}" if stage in times else ""]
        for stage, pairs in scores.items()
    ]
    print_table(["stage", "IoU", "boundary F", "ms"], rows)
    print(f"color is {times['GrabCut'] / times['Cluster Cutting']:.0f} times as fast as GrabCut")
    print(f"the starter set builds in {starter_seconds:.2f} s")


if __name__ == "__main__":
    main()
