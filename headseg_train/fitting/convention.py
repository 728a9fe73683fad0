"""Notices outlines that mean something else by "head" than a network does."""

import numpy as np

from headseg_runtime import polar
from headseg_runtime.polar import prior_image
from headseg_runtime.polar.prior_image import PriorImage
from headseg_runtime.settings import PolarSettings
from headseg_runtime.support.odds import sigmoid

from .prior import LabelCounts

# Chances that differ by this much, over this area in square eye distances, are no matter of hair styles.
_PLAIN_DIFFERENCE = 0.65
_PLAIN_AREA = 0.15
# A few outlines can be odd by chance, so the network's prior counts as this many more.
_BENEFIT_OF_DOUBT = 0.7


def other_convention(labels: LabelCounts, settings: PolarSettings, fitted_with: PriorImage) -> str | None:
    """What the outlines do differently, in words, or None if they agree well enough."""
    head, known = (
        polar.to_face_image(counts.astype(np.float32), settings, prior_image.PIXELS, prior_image.REACH)
        for counts in labels.counts
    )
    difference = (head - known * sigmoid(fitted_with.image)) / (known + _BENEFIT_OF_DOUBT)
    pixel = 2 * prior_image.REACH / prior_image.PIXELS
    for sign, verb in ((-1, "leave out"), (1, "take in")):
        rows, _ = np.nonzero(sign * difference > _PLAIN_DIFFERENCE)
        if len(rows) * pixel**2 > _PLAIN_AREA:
            height = np.median(rows) * pixel - prior_image.REACH
            place = "above the eyes" if height < -0.3 else "below the mouth" if height > 1.2 else "beside the face"
            return f"they {verb} an area {place}"
    return None
