"""What the head network learns from: augmented crops, and their loss."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import nn

from headseg_runtime.image import geometry
from headseg_runtime.image.pyramid import Pyramid
from headseg_runtime.network import crop
from headseg_runtime.polar.prior_image import PriorImage
from headseg_runtime.settings import NetworkSettings

from ..samples.portrait import Portrait
from . import augment


class HeadTask:
    def __init__(
        self,
        portraits: Sequence[Portrait],
        backgrounds: Sequence[Pyramid],
        prior: PriorImage,
        settings: NetworkSettings,
    ) -> None:
        self._portraits = portraits
        self._backgrounds = backgrounds
        self._prior = prior
        self._settings = settings

    def example(self, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        portrait = augment.pick(rng, self._portraits)
        pixels, half = self._settings.pixels, self._settings.pixels // 2
        misplaced_eyes = geometry.similarity(
            augment.turned(augment.log_uniform(rng, 0.84, 1.16), rng.normal(0, 0.08)), rng.normal(0, 0.05, 2)
        )
        flip = augment.maybe_mirror(rng)
        face_to_photo = geometry.face_to_photo(portrait.eyes) @ misplaced_eyes @ flip

        low, high = _framing(rng, portrait)
        framed = geometry.transform(np.linalg.inv(face_to_photo), geometry.corners(*(high - low)) + low)
        span = self._settings.span * (rng.uniform(1, 1.6) if rng.random() < 0.1 else 1)
        to_face = crop.crop_to_face(framed, span, pixels)
        to_framed = geometry.scaling(1, -low) @ face_to_photo @ to_face
        window = np.s_[low[1] : high[1], low[0] : high[0]]
        rgb = Pyramid(portrait.rgb[window]).warp(to_framed, (pixels, pixels))
        labels = geometry.warp(portrait.labels[window], to_framed, (pixels, pixels))
        covered = crop.photo_coverage(to_framed, tuple(high - low), pixels)

        if rng.random() < 0.5:
            rgb = self._on_new_background(rng, rgb, labels[..., 0], to_face)
        rgb = augment.degrade(rng, augment.recolor(rng, rgb))
        labels[..., 1] *= covered
        head, known = cv2.split(cv2.resize(labels, (half, half), interpolation=cv2.INTER_AREA))
        return (
            crop.input_planes(rgb, covered, to_face),
            self._prior.logits(to_face @ geometry.scaling(2), half),
            head / np.float32(255),
            known / np.float32(255),
        )

    def loss(self, model: nn.Module, batch: Sequence[torch.Tensor]) -> torch.Tensor:
        planes, prior_logits, head, known = batch
        logits = model(planes, prior_logits)
        entropy = nn.functional.binary_cross_entropy_with_logits(logits, head, known, reduction="sum")
        predicted = logits.sigmoid()
        overlap = (predicted * head * known).sum((1, 2))
        union = ((predicted + head) * known).sum((1, 2)) - overlap
        # Unlike cross-entropy, the IoU term is bounded, so a wrong label cannot pull hard on it.
        return entropy / known.sum().clamp(min=1) + (1 - (overlap + 1) / (union + 1)).mean()

    def _on_new_background(
        self, rng: np.random.Generator, rgb: np.ndarray, head: np.ndarray, to_face: np.ndarray
    ) -> np.ndarray:
        """Replaces what is around the head down to the jaw; the shoulders below it stay."""
        pixels = len(rgb)
        behind = augment.backdrop(rng, self._backgrounds, pixels)
        if rng.random() < 0.25:
            behind = self._with_bystander(rng, behind, to_face)
        if rng.random() < 0.25:  # dark hair on a dark background is the commonest failure
            behind = cv2.convertScaleAbs(behind, alpha=rng.uniform(0.02, 0.3))
        if rng.random() < 0.4:
            behind = cv2.GaussianBlur(behind, (0, 0), rng.uniform(0.7, 2.5))
        face_y = np.arange(pixels, dtype=np.float32)[:, None] * to_face[1, 1] + to_face[1, 2]
        shoulders = np.clip((face_y - rng.uniform(0.6, 1.8)) / 0.5, 0, 1)
        # Shrunk a little, or a rim of the old background would give the outline away.
        kept = (cv2.GaussianBlur(head, (0, 0), rng.uniform(0.5, 1.2)) / np.float32(255)) ** 2
        return augment.blend(rgb, behind, np.maximum(kept, shoulders))

    def _with_bystander(self, rng: np.random.Generator, behind: np.ndarray, to_face: np.ndarray) -> np.ndarray:
        other = augment.pick(rng, self._portraits)
        place = (rng.choice([-1, 1]) * rng.uniform(2.0, 3.2), rng.normal(0, 0.7))
        beside = geometry.similarity(augment.turned(rng.uniform(0.6, 1.1), rng.normal(0, 0.15)), place)
        to_other = geometry.face_to_photo(other.eyes) @ np.linalg.inv(beside) @ to_face
        size = (len(behind), len(behind))
        opacity = geometry.warp(other.labels, to_other, size, outside=0)[..., 0] / np.float32(255)
        return augment.blend(Pyramid(other.rgb).warp(to_other, size), behind, opacity)


def _framing(rng: np.random.Generator, portrait: Portrait) -> tuple[np.ndarray, np.ndarray]:
    """The corners of the photo, or of a tighter one of the same head."""
    if rng.random() > 0.55:
        return np.zeros(2, int), np.array(portrait.size)
    centre, distance = portrait.eyes.mean(axis=0), geometry.eye_distance(portrait.eyes)
    margins = distance * rng.uniform(1.7, 2.5) * rng.uniform(0.8, 1.2, (2, 2))
    low = np.clip(centre - margins[0] * (1, 0.93), 0, np.array(portrait.size) - 1)
    return low.astype(int), np.clip(centre + margins[1] * (1, 1.07), low + 1, portrait.size).astype(int)
