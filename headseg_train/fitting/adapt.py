"""Refits the network's last layer to a set of photos and their prior, by logistic regression."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from headseg_runtime.image import geometry
from headseg_runtime.image.pyramid import Pyramid
from headseg_runtime.network.crop import Crop
from headseg_runtime.network.head_network import LOGITS_TO_CROP, HeadNetwork
from headseg_runtime.polar.prior_image import PriorImage

from ..evaluation.metrics import iou
from ..samples.portrait import Portrait

FEWEST_PHOTOS = 8
# The layer has some 150 weights, which more photos or pixels than this do not improve.
MOST_PHOTOS = 120
_PIXELS = 60_000
_FOLDS = 4
# The spread that features are scaled to. It sets the penalty, whose own parameter scikit-learn is renaming.
_SPREAD = 0.055
# A smaller gain in cross-validation is noise, and not worth leaving a layer that saw far more photos.
_LEAST_GAIN = 0.001


@dataclass(frozen=True)
class Pixels:
    """A random draw of one photo's labelled pixels."""

    inputs: np.ndarray
    """What the last layer sees of each, with the new prior."""
    is_head: np.ndarray
    base_says_head: np.ndarray


def draw_pixels(portrait: Portrait, base: HeadNetwork, prior: PriorImage, photos: int) -> Pixels:
    """One photo's share of the pixels, if there are this many `photos`."""
    crop = Crop(Pyramid(portrait.rgb), portrait.eyes, base.settings.span, base.settings.pixels)
    features = base.features(crop)
    prior_logits = replace(base, prior=prior).prior_logits(crop)
    size = (len(prior_logits), len(prior_logits))
    head, known = cv2.split(geometry.warp(portrait.labels, crop.to_photo @ LOGITS_TO_CROP, size, outside=0))
    usable = np.flatnonzero(known > 250)
    chosen = np.random.default_rng(0).choice(usable, min(_PIXELS // photos, len(usable)), replace=False)
    planes = [*(cv2.resize(plane, size) for output in features for plane in output), prior_logits]
    return Pixels(
        inputs=np.stack([plane.ravel()[chosen] for plane in planes], axis=1),
        is_head=head.ravel()[chosen] > 127,
        base_says_head=base.logits(crop, features).ravel()[chosen] > 0,
    )


def adapt(photos: Sequence[Pixels], base: HeadNetwork, prior: PriorImage) -> tuple[HeadNetwork, str]:
    """The refitted network if it wins in cross-validation, else `base`; and which it was, in words."""
    from sklearn.linear_model import LogisticRegression

    def fit(part: Sequence[Pixels]) -> np.ndarray:
        inputs = np.vstack([photo.inputs for photo in part]).astype(np.float64)
        is_head = np.concatenate([photo.is_head for photo in part])
        if is_head.all() or not is_head.any():
            return base.last_layer
        # The penalty should pull towards the base's layer and not towards zero. So that layer's output is one
        # more input, and it and the prior are on so large a scale that their weights go unpenalised.
        scales = np.append(_SPREAD / (inputs[:, :-1].std(axis=0) + 0.01), 5)
        base_weights = np.append(5 * base.last_layer[:-2], 0)
        regression = LogisticRegression(solver="newton-cholesky", tol=1e-4)
        regression.fit(np.column_stack([inputs * scales, inputs @ base_weights]), is_head)
        weights = scales * regression.coef_[0, :-1] + base_weights * regression.coef_[0, -1]
        return np.append(weights, regression.intercept_).astype(np.float32)

    # Sums split across threads round differently.
    with threadpool_limits(1):
        ious = []
        for fold in range(_FOLDS):
            # In runs, which keeps a photo's copies and its several heads together.
            start, end = len(photos) * fold // _FOLDS, len(photos) * (fold + 1) // _FOLDS
            layer = fit([*photos[:start], *photos[end:]])
            ious += [iou(photo.inputs @ layer[:-1] + layer[-1] > 0, photo.is_head) for photo in photos[start:end]]
        refitted, kept = np.mean(ious), np.mean([iou(photo.base_says_head, photo.is_head) for photo in photos])
        figures = f"cross-validated IoU on {len(photos)} photos: {refitted:.3f} refitted, {kept:.3f} as it was"
        if refitted < kept + _LEAST_GAIN:
            return base, f"kept the base's last layer ({figures})"
        return replace(base, last_layer=fit(photos), prior=prior), f"refitted the last layer ({figures})"
