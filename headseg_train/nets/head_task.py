"""What the head network learns from: augmented crops, and their loss."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import nn

from headseg_runtime.image import geometry
from headseg_runtime.image.pyramid import Pyramid
from headseg_runtime.network import crop
from headseg_runtime.parts import Part
from headseg_runtime.polar.prior_image import PriorImage
from headseg_runtime.settings import NetworkSettings
from headseg_runtime.support.onnx_net import color_planes

from ..samples.portrait import Portrait
from . import augment
from .scenes import Composer, Scene, defocus, dyed, puff_up

# This share of training runs on crops one size smaller, which takes a third less time.
_EARLY = 0.6
# The parts matter less than the outline, and their labels are noisier.
_PART_WEIGHT = 0.3


class HeadTask:
    def __init__(
        self,
        portraits: Sequence[Portrait],
        backgrounds: Sequence[Pyramid],
        prior: PriorImage,
        settings: NetworkSettings,
    ) -> None:
        self._portraits = portraits
        self._composer = Composer(portraits, backgrounds)
        self._prior = prior
        self._settings = settings
        self._cumulative_weights = np.cumsum([_weight(portrait) for portrait in portraits])

    def example(self, rng: np.random.Generator, progress: float) -> tuple[np.ndarray, ...]:
        portrait = self._portraits[self._cumulative_weights.searchsorted(rng.random() * self._cumulative_weights[-1])]
        pixels = self._settings.pixels - 32 * (progress < _EARLY and self._settings.pixels > 128)
        size, flip = (pixels, pixels), augment.maybe_mirror(rng)
        # The roll is least sure in profile.
        roll = rng.normal(0, 0.16 - 0.08 * min(portrait.frame.frontality, 1))
        misplaced = geometry.similarity(
            augment.turned(augment.log_uniform(rng, 0.84, 1.18), roll), rng.normal(0, 0.06, 2)
        )
        stretch = np.diag([augment.log_uniform(rng, 0.92, 1.08), 1, 1])
        face_to_photo = portrait.frame.to_photo @ misplaced @ stretch @ flip
        centre = portrait.frame.centre * flip[0, 0]

        low, high = _framing(rng, portrait)
        framed = geometry.transform(np.linalg.inv(face_to_photo), geometry.corners(*(high - low)) + low)
        span = self._settings.span * (rng.uniform(1, 1.6) if rng.random() < 0.15 else 1)
        # Most photos end before the crop would. Not shrinking to them shows the network small heads too.
        bounds = framed * 3 if rng.random() < 0.2 else framed
        to_face = crop.crop_to_face(bounds, centre * rng.uniform(0.6, 1.1) + rng.normal(0, 0.15), span, pixels)
        to_framed = geometry.scaling(1, -low) @ face_to_photo @ to_face
        window = np.s_[low[1] : high[1], low[0] : high[0]]
        head, known = cv2.split(geometry.warp(portrait.labels[window], to_framed, size))
        parts = geometry.warp(portrait.parts[window], to_framed, size, blend=False)
        scene = Scene(Pyramid(portrait.rgb[window]).warp(to_framed, size), head, known, parts, to_face, centre)
        covered = crop.photo_coverage(to_framed, tuple(high - low), pixels)

        if portrait.matte is not None and rng.random() < 0.85:
            self._composer.paste_matte(rng, scene, Pyramid(portrait.matte[window]).warp(to_framed, size))
        else:
            if rng.random() < 0.1:
                scene.rgb = dyed(rng, scene.rgb, scene.parts, strands=1)
            if rng.random() < 0.3:
                self._composer.replace_surroundings(rng, scene)
        scene.known *= covered
        if rng.random() < 0.2:
            puff_up(rng, scene)
        if rng.random() < 0.1:
            self._composer.add_neighbour_in_front(rng, scene)
        if rng.random() < 0.15:
            defocus(rng, scene)
        rgb = augment.degrade(rng, augment.recolor(rng, scene.rgb))
        return (
            crop.input_planes(color_planes(rgb), covered, to_face),
            self._prior.logits(to_face @ geometry.scaling(2), pixels // 2),
            scene.head,
            scene.known * covered,
            (scene.parts * covered * (scene.known > 0))[::2, ::2],
        )

    def loss(self, model: nn.Module, batch: Sequence[torch.Tensor], progress: float) -> torch.Tensor:
        planes, prior_logits, head, known, parts = batch
        head, known = head / 255, known / 255
        logits = model(planes, prior_logits)
        of_head = nn.functional.interpolate(logits[:, :1].contiguous(), scale_factor=2, mode="bilinear")[:, 0]
        entropy = nn.functional.binary_cross_entropy_with_logits(of_head, head, known, reduction="sum")
        predicted = of_head.sigmoid() * known
        overlap = (predicted * head).sum((1, 2))
        union = predicted.sum((1, 2)) + (head * known).sum((1, 2)) - overlap
        # Unlike cross-entropy, the IoU term is bounded, so a wrong label cannot pull hard on it.
        loss = entropy / known.sum().clamp(min=1) + (1 - (overlap + 1) / (union + 1)).mean()
        if logits.shape[1] == 1:
            return loss
        of_parts = nn.functional.cross_entropy(
            logits[:, 1:].contiguous(), parts.long() - 1, ignore_index=-1, reduction="sum"
        )
        return loss + _PART_WEIGHT * of_parts / parts.count_nonzero().clamp(min=1)


def _weight(portrait: Portrait) -> float:
    """How often a head is drawn. Most errors lie in long hair and headwear, which most photos lack."""
    area = np.count_nonzero((portrait.parts == Part.hair) | (portrait.parts == Part.headwear)) / portrait.frame.unit**2
    return float(np.clip(area / 4, 0.7, 2.5))


def _framing(rng: np.random.Generator, portrait: Portrait) -> tuple[np.ndarray, np.ndarray]:
    """The corners of the photo, or of a tighter one of the same head."""
    if rng.random() > 0.5:
        return np.zeros(2, int), np.array(portrait.size)
    frame = portrait.frame
    middle = geometry.transform(frame.to_photo, np.array([frame.centre * rng.random(), 0.0]))
    margins = frame.unit * rng.uniform(1.8, 2.6) * rng.uniform(0.85, 1.15, (2, 2))
    low = np.clip(middle - margins[0] * (1, 0.93), 0, np.array(portrait.size) - 1)
    return low.astype(int), np.clip(middle + margins[1] * (1, 1.07), low + 1, portrait.size).astype(int)
