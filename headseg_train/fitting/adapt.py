"""Refits the network's last layer to a set of photos and their prior, by logistic regression."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from headseg_runtime import geometry
from headseg_runtime.face_prior import FacePrior
from headseg_runtime.network.crop import Crop
from headseg_runtime.network.head_network import LOGITS_TO_CROP, HeadNetwork
from headseg_runtime.pyramid import Pyramid

from ..evaluation.metrics import iou
from ..portrait import Portrait

FEWEST_PHOTOS = 8
# The layer has some sixty weights, which more photos than this do not improve.
MOST_PHOTOS = 120
_PIXELS_PER_PHOTO = 2500
_FOLDS = 4
_INVERSE_PENALTIES = (0.001, 0.1)
# A smaller gain in cross-validation is noise, and not worth leaving a layer that saw far more photos.
_LEAST_GAIN = 0.001


@dataclass(frozen=True)
class Pixels:
    """A random draw of one photo's labelled pixels."""

    inputs: np.ndarray
    """What the last layer sees of each, with the new prior."""
    is_head: np.ndarray
    base_says_head: np.ndarray


def draw_pixels(portrait: Portrait, base: HeadNetwork, prior: FacePrior) -> Pixels:
    crop = Crop(Pyramid(portrait.rgb), portrait.eyes, base.settings.span, base.settings.pixels)
    fine, coarse = features = base.features(crop)
    side = fine.shape[1]
    head, known = cv2.split(geometry.warp(portrait.labels, crop.to_photo @ LOGITS_TO_CROP, (side, side), outside=0))
    usable = np.flatnonzero(known > 250)
    chosen = np.random.default_rng(0).choice(usable, min(_PIXELS_PER_PHOTO, len(usable)), replace=False)
    planes = [
        *fine,
        *(cv2.resize(plane, (side, side)) for plane in coarse),
        replace(base, prior=prior).prior_logits(crop),
    ]
    return Pixels(
        inputs=np.stack([plane.ravel()[chosen] for plane in planes], axis=1),
        is_head=head.ravel()[chosen] > 127,
        base_says_head=base.logits(crop, features).ravel()[chosen] > 0,
    )


def adapt(photos: Sequence[Pixels], base: HeadNetwork, prior: FacePrior) -> tuple[HeadNetwork, str]:
    """The refitted network if it wins in cross-validation, else `base`; and which it was, in words."""
    base_iou = np.mean([iou(photo.base_says_head, photo.is_head) for photo in photos])
    scores = {penalty: _cross_validated_iou(photos, base, penalty) for penalty in _INVERSE_PENALTIES}
    best = max(scores, key=lambda penalty: scores[penalty])
    figures = f"cross-validated IoU on {len(photos)} photos: {scores[best]:.3f} refitted, {base_iou:.3f} as it was"
    if scores[best] < base_iou + _LEAST_GAIN:
        return base, f"kept the base's last layer ({figures})"
    return replace(base, last_layer=_fit(photos, base, best), prior=prior), f"refitted the last layer ({figures})"


def _cross_validated_iou(photos: Sequence[Pixels], base: HeadNetwork, inverse_penalty: float) -> float:
    ious = []
    for fold in range(_FOLDS):
        # In runs, which keeps a photo's copies and its several heads together.
        start, end = len(photos) * fold // _FOLDS, len(photos) * (fold + 1) // _FOLDS
        layer = _fit([*photos[:start], *photos[end:]], base, inverse_penalty)
        ious += [iou(photo.inputs @ layer[:-1] + layer[-1] > 0, photo.is_head) for photo in photos[start:end]]
    return float(np.mean(ious))


def _fit(photos: Sequence[Pixels], base: HeadNetwork, inverse_penalty: float) -> np.ndarray:
    from sklearn.linear_model import LogisticRegression

    inputs = np.vstack([photo.inputs for photo in photos]).astype(np.float64)
    is_head = np.concatenate([photo.is_head for photo in photos])
    if is_head.all() or not is_head.any():
        return base.last_layer
    # The penalty should pull towards the base's layer and not towards zero, so that layer's output and the
    # prior are added as two inputs on so large a scale that their weights go unpenalised.
    directions = np.eye(inputs.shape[1]) / (inputs.std(axis=0) + 0.01)
    directions[-1, -1] = 100
    directions = np.column_stack([directions, np.append(100 * base.last_layer[:-2], 0)])
    regression = LogisticRegression(C=inverse_penalty, solver="newton-cholesky", tol=1e-3)
    with threadpool_limits(1):  # sums split across threads round differently
        regression.fit(inputs @ directions, is_head)
    return np.append(directions @ regression.coef_[0], regression.intercept_).astype(np.float32)
