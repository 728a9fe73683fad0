"""The polar label prior and the statistical trimap (Schneider et al., section 2.2)."""

import cv2
import numpy as np

from headseg_runtime import polar
from headseg_runtime.polar.prior_image import PriorImage
from headseg_runtime.settings import PolarSettings, TrimapSettings

from ..settings import Settings


class LabelCounts:
    """How many samples call each polar cell head, and how many know it. Whole numbers add up in any order."""

    def __init__(self, settings: PolarSettings) -> None:
        self.counts = np.zeros((2, settings.angles, settings.radii), np.int32)

    def add(self, packed_labels: np.ndarray) -> None:
        self.counts += np.unpackbits(packed_labels, count=self.counts.size).reshape(self.counts.shape)

    def as_prior(self, settings: PolarSettings) -> PriorImage:
        return PriorImage.from_polar((self.counts[0] / np.maximum(self.counts[1], 1)).astype(np.float32), settings)


def fit_prior(labels: LabelCounts, radii: np.ndarray, settings: Settings) -> np.ndarray:
    """The chance of head in each cell, in the 255 steps that a bundle stores.

    `radii` (samples, angles) count as one more sample, which decides the cells that no photo shows.
    """
    cell = polar.cell_length(settings.polar)
    centres = (np.arange(settings.polar.radii) + 0.5) * cell
    within = np.stack([1 - np.searchsorted(ray, centres) / len(ray) for ray in np.sort(radii, axis=0).T])
    head, known = labels.counts
    prior: np.ndarray = (head + within) / (known + 1)
    if settings.shape.mirror:
        prior = (prior + prior[mirrored_rays(len(prior))]) / 2
    if settings.prior.smoothing:
        # Across the rays, the same length at a typical head's radius.
        across = settings.prior.smoothing / 1.5 * len(prior) / (2 * np.pi)
        wrapped = cv2.GaussianBlur(np.tile(prior, (3, 1)), (0, 0), settings.prior.smoothing / cell, sigmaY=across)
        prior = wrapped[len(prior) : 2 * len(prior)]
    return np.rint(prior * 255).astype(np.uint8) / np.float32(255)


def make_trimap(prior: np.ndarray, settings: TrimapSettings) -> np.ndarray:
    # Far out, only photos with close-set eyes, such as profiles, have a say, and the prior can rise again.
    certain = [np.minimum.accumulate(prior, axis=1) < settings.background_below, prior > settings.head_above]
    return np.select(certain, [polar.BACKGROUND, polar.HEAD], polar.UNCERTAIN).astype(np.uint8)


def mirrored_rays(angles: int) -> np.ndarray:
    """For each ray, its mirror image in the face's midline."""
    return (angles // 2 - np.arange(angles)) % angles
