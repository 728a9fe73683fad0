"""Scores one annotated photo with one or more bundles."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from headseg_runtime import Segmenter
from headseg_runtime.errors import NoFaceError
from headseg_runtime.image import geometry
from headseg_runtime.image.photo import Photo

from ..annotation.heads import LabelledHead
from ..annotation.reader import Annotation
from ..settings import LabelSettings
from .metrics import boundary_f, iou


@dataclass(frozen=True)
class Score:
    iou: float
    boundary_f: float
    eye_error: float | None
    """None unless the eyes were both marked and found."""
    milliseconds: float
    failure: str | None = None
    outline: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.float32), repr=False)


def score_file(
    path: Path, segmenters: Sequence[Segmenter], labels: LabelSettings, method: str | None = None
) -> list[list[Score]]:
    """For each head of the file, each segmenter's score."""
    annotation = Annotation(path)
    photo, heads = annotation.decode(labels)
    assert photo is not None
    locators = [segmenter.bundle.locator for segmenter in segmenters]
    # A locator finds the largest face only, and compared bundles must be set the same task.
    give_eyes = len(heads) > 1 or None in locators
    if give_eyes:
        heads = [annotation.with_eyes(head, photo, next(filter(None, locators), None)) for head in heads]
    return [[score_head(s, photo, head, method=method, give_eyes=give_eyes) for s in segmenters] for head in heads]


def score_head(
    segmenter: Segmenter, photo: Photo, truth: LabelledHead, *, method: str | None = None, give_eyes: bool = False
) -> Score:
    """A photo on which segmentation fails scores 0."""
    start = time.perf_counter()
    try:
        head = segmenter.segment(photo, eyes=truth.eyes if give_eyes else None, method=method)
        mask = head.mask
    except NoFaceError as error:
        return Score(0.0, 0.0, None, 1000 * (time.perf_counter() - start), str(error))
    milliseconds = 1000 * (time.perf_counter() - start)
    eyes = head.eyes if truth.eyes is None else truth.eyes
    return Score(
        iou=iou(mask & truth.known, truth.mask),
        boundary_f=boundary_f(mask, truth.mask, geometry.eye_distance(eyes), truth.known),
        eye_error=None if give_eyes or truth.eyes is None else geometry.eye_error(head.eyes, truth.eyes),
        milliseconds=milliseconds,
        outline=head.outline.astype(np.float32),
    )


@dataclass(frozen=True)
class Summary:
    iou: float
    iou_p5: float
    boundary_f: float
    eye_error: float | None
    milliseconds: float
    failures: int

    @classmethod
    def of(cls, scores: Sequence[Score]) -> "Summary":
        ious = [score.iou for score in scores]
        eye_errors = [score.eye_error for score in scores if score.eye_error is not None]
        return cls(
            iou=float(np.mean(ious)),
            iou_p5=float(np.percentile(ious, 5)),
            boundary_f=float(np.mean([score.boundary_f for score in scores])),
            eye_error=float(np.median(eye_errors)) if eye_errors else None,
            milliseconds=float(np.median([score.milliseconds for score in scores])),
            failures=sum(score.failure is not None for score in scores),
        )
