"""`headseg-train check`: every problem of a set, with its mend."""

from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from headseg_runtime import Segmenter, polar
from headseg_runtime.errors import HeadsegError
from headseg_runtime.image.photo import Photo
from headseg_runtime.labelme.labels import LabelSettings
from headseg_runtime.support.parallel import Workers

from ..annotation.reader import Annotation, face_in
from ..samples.projection import polar_labels
from ..samples.training_set import list_annotations
from .scoring import Score, score_head

# In eye distances.
_MISPLACED_EYES = 0.3
_ODD_SHAPE = 0.3
# An outline is unlikely where the network's scores below these shares of the set's median.
_LOW_BOUNDARY_F = 0.5
_LOW_IOU = 0.75
_THUMBNAIL = 16
# The correlation of two thumbnails. Different people in one studio stay well below it.
_SAME_PHOTO = 0.999


@dataclass(frozen=True)
class Finding:
    file: str
    kind: Literal["invalid", "duplicate", "eyes", "shape", "outline"]
    message: str


@dataclass(frozen=True)
class Checked:
    files: int
    drafts: int
    findings: list[Finding]


@dataclass
class _Look:
    """What one file shows by itself."""

    thumbnail: np.ndarray | None
    eye_errors: list[float] = field(default_factory=list)
    misfits: list[float] = field(default_factory=list)
    scores: list[Score] = field(default_factory=list)


def check_annotations(folder: Path, segmenter: Segmenter, labels: LabelSettings, workers: Workers) -> Checked:
    listing = list_annotations(folder, workers)
    paths = sorted(source.path for source in listing.sources)
    results = dict(zip(paths, workers.map(partial(_look, segmenter, labels), paths, "Checking"), strict=True))
    problems = listing.problems | {
        path: str(error) for path, error in results.items() if isinstance(error, HeadsegError)
    }
    looks = {listing.name_of(path): look for path, look in results.items() if isinstance(look, _Look)}
    findings = [
        Finding(listing.name_of(path), "invalid", line.removeprefix(f"{path}: "))
        for path, message in problems.items()
        for line in message.split("\n")
    ]
    findings += [*_duplicates(looks), *_unlikely(looks)]
    return Checked(
        len(paths) + len(listing.problems), len(listing.drafts), sorted(findings, key=lambda found: found.file)
    )


def _look(segmenter: Segmenter, labels: LabelSettings, path: Path) -> _Look:
    annotation, bundle = Annotation(path), segmenter.bundle
    photo, heads = annotation.decode(labels)
    look = _Look(_thumbnail(photo) if photo else None)
    cells = bundle.settings.polar
    for head in heads:
        frame = annotation.frame_of(head, photo, bundle.detector)
        is_head, known = polar_labels(head, frame, cells)
        look.misfits.append(bundle.polar.shapes.misfit(*polar.radii_of(is_head, known, cells)))
        if photo and bundle.detector and head.frame and (found := face_in(head.mask, photo, bundle.detector)):
            look.eye_errors.append(found.eye_error(head.frame.eyes))
        if photo and bundle.network:
            look.scores.append(score_head(segmenter, photo, replace(head, frame=frame), eyes=frame.eyes))
    return look


def _thumbnail(photo: Photo) -> np.ndarray:
    small = cv2.resize(photo.image, (_THUMBNAIL, _THUMBNAIL), interpolation=cv2.INTER_AREA).astype(np.float32).ravel()
    small -= small.mean()
    return small / max(float(np.linalg.norm(small)), 1e-6)


def _duplicates(looks: dict[str, _Look]) -> list[Finding]:
    """Also copies that were scaled or saved again, which could fall on both sides of the hold-out."""
    names = [name for name, look in looks.items() if look.thumbnail is not None]
    thumbnails = np.array([looks[name].thumbnail for name in names])
    findings = []
    for start in range(0, len(names), 256):
        alike = thumbnails[start : start + 256] @ thumbnails[: start + 256].T > _SAME_PHOTO
        for index, row in enumerate(alike, start):
            if row[:index].any():
                message = f"the same photo as {names[row.argmax()]}; delete one of the two annotations"
                findings.append(Finding(names[index], "duplicate", message))
    return findings


def _unlikely(looks: dict[str, _Look]) -> list[Finding]:
    scores = [score for look in looks.values() for score in look.scores]
    # Against the set's own median, so that another convention is not reported photo by photo.
    usual_iou, usual_f = (
        np.median([(s.iou, s.boundary_f) for s in scores], axis=0) if len(scores) >= 8 else (0.95, 0.75)
    )
    findings = []
    for name, look in looks.items():
        for error in look.eye_errors:
            if error > _MISPLACED_EYES:
                message = f"the eyes are marked {error:.1f} eye distances from where they seem to be; move them"
                findings.append(Finding(name, "eyes", message))
        disputed = [s for s in look.scores if s.iou < _LOW_IOU * usual_iou or s.boundary_f < _LOW_BOUNDARY_F * usual_f]
        for score in disputed:
            figures = f"IoU {score.iou:.2f}, boundary F {score.boundary_f:.2f}"
            findings.append(
                Finding(name, "outline", f"the network sees another head ({figures}); look, and redraw it if wrong")
            )
        # An odd shape that the network confirms is just an odd head.
        if max(look.misfits) > _ODD_SHAPE and not look.scores:
            message = (
                f"the outline is {max(look.misfits):.2f} eye distances from any likely head; check it and the eyes"
            )
            findings.append(Finding(name, "shape", message))
    return findings
