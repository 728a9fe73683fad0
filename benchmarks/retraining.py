"""Retraining on CelebAMask-HQ. The bundles are measured and deleted: that set's licence forbids shipping them."""

import tempfile
from pathlib import Path

import numpy as np

from headseg_runtime import Segmenter
from headseg_train.evaluation.scoring import Summary

from .common import CELEB_SPLITS, Example, arguments, build, celeb, print_table


def retrain(
    examples: list[Example], tests: list[Example], mode: str, options: list[object]
) -> tuple[float, float, float]:
    """IoU, boundary F, and the seconds of the whole build."""
    with tempfile.TemporaryDirectory() as temporary:
        for example in examples:
            example.save_annotation(Path(temporary, "annotations"))
        _, seconds = build("--network", mode, *options, "--skip-invalid", folder=Path(temporary))
        segmenter = Segmenter.load(f"{temporary}/artifacts@latest")
    summary = Summary.of([test.score(segmenter) for test in tests])
    return summary.iou, summary.boundary_f, seconds


def main() -> None:
    options = arguments(
        __doc__,
        celeb=True,
        modes={"nargs": "+", "default": ["keep", "adapt", "finetune"]},
        config={"type": Path, "help": "a headseg.toml"},
        draws={"type": int, "default": 5},
        whole={"action": "store_true", "help": "all training photos with the neck, instead of 40 without it"},
    )
    tests, training = celeb(options.celeb, CELEB_SPLITS[options.split], neck=options.whole), CELEB_SPLITS["training"]
    if options.whole:
        sets = [celeb(options.celeb, training)]
    else:
        draws = (np.random.default_rng(seed).choice(training, 50, replace=False) for seed in range(options.draws))
        sets = [celeb(options.celeb, numbers, neck=False)[:40] for numbers in draws]
    settings = ["--base", options.bundle, *(["--config", options.config.resolve()] if options.config else [])]
    rows = []
    for mode in options.modes:
        ious, boundary_fs, seconds = np.transpose([retrain(examples, tests, mode, settings) for examples in sets])
        rows.append([mode, len(sets[0]), f"{ious.mean():.4f}", ious.min(), boundary_fs.mean(), f"{seconds.max():.1f}"])
    print_table(["--network", "photos", "IoU", "worst draw", "boundary F", "seconds, slowest"], rows)


if __name__ == "__main__":
    main()
