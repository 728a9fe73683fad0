"""What the eye locator learns from: faces scattered over backgrounds, and their loss."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import nn

from headseg_runtime.detect.detector import CELL, CLOSE_UP_TO_FACE, EyeLocator
from headseg_runtime.image import geometry
from headseg_runtime.image.pyramid import Pyramid
from headseg_runtime.support.onnx_net import MID_GREY, color_planes

from ..samples.portrait import Portrait
from . import augment

PIXELS = 128
_SIZE = (PIXELS, PIXELS)
_CELL_CENTRES = np.stack(np.meshgrid(*[np.arange(PIXELS // CELL) + 0.5] * 2))
_HARD_NEGATIVES = 4


class EyeTask:
    def __init__(
        self,
        portraits: Sequence[Portrait],
        faces: Sequence[tuple[np.ndarray, np.ndarray]],
        backgrounds: Sequence[Pyramid],
        lookalikes: Sequence[tuple[np.ndarray, np.ndarray]] = (),
    ) -> None:
        self._portraits = portraits
        self._faces = faces
        self._backgrounds = backgrounds
        self._lookalikes = lookalikes

    def with_lookalikes(self, locator: EyeLocator) -> "EyeTask":
        """Adds the places in the backgrounds that `locator` finds most like faces, such as those of animals."""
        rng, found = np.random.default_rng(0), []
        for photo in self._backgrounds:
            for pixels in (64, 96, 128, 192) * 3:
                tinted = augment.in_colors_of(photo.image, augment.pick(rng, self._faces)[0])
                logit, eyes = locator.likeliest(Pyramid(tinted), pixels)
                found.append((logit, (photo.image, eyes)))
        found.sort(key=lambda place: -place[0])
        lookalikes = [place for _, place in found[: len(found) // 8]]
        return EyeTask(self._portraits, self._faces, self._backgrounds, lookalikes)

    def example(self, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        scene = augment.backdrop(rng, self._backgrounds, PIXELS)
        kind = rng.choice(["none", "close-up", "scattered"], p=[0.3, 0.3, 0.4])
        if kind == "none" and rng.random() < 0.3:
            # Almost anything looks somewhat like a face once it is symmetric.
            start = rng.integers(PIXELS // 2)
            half = scene[:, start : start + PIXELS // 2]
            scene = np.hstack([half, half[:, ::-1]])
        # Pasted pieces without a face, so that a pasted edge is no sign of one.
        for _ in range(rng.choice([0, 0, 1, 2])):
            piece = augment.backdrop(rng, self._backgrounds, 64)
            scene, _ = _paste(
                scene, piece, None, np.linalg.inv(_anywhere(rng) @ geometry.scaling(1 / 20, (-1.6, -1.6)))
            )

        if self._lookalikes and kind == "none" and rng.random() < 0.6:
            scene = self._add_lookalike(rng, scene)

        placements = [] if kind == "none" else [_close_up(rng) if kind == "close-up" else _anywhere(rng)]
        if placements and rng.random() < 0.3:
            placements.insert(0, _anywhere(rng))

        # The seven votes, then 1 where the last two count.
        votes = np.zeros((8, *_CELL_CENTRES.shape[1:]), np.float32)
        judged = np.ones(_CELL_CENTRES.shape[1:], np.float32)
        for face_to_scene in placements:
            scene, opacity = self._add_face(rng, scene, face_to_scene)
            # A face that this one covers, even in part, is neither a face nor a mistake.
            hidden = cv2.dilate(opacity[CELL // 2 :: CELL, CELL // 2 :: CELL], np.ones((3, 3), np.uint8)) > 0.2
            judged[hidden & (votes[0] > 0)] = 0
            votes[:, hidden] = 0
            _mark(votes, judged, face_to_scene)

        scene = augment.degrade(rng, augment.recolor(rng, scene))
        if rng.random() < 0.3:
            _letterbox(rng, scene, placements)
        return color_planes(scene), votes, judged

    def loss(self, model: nn.Module, batch: Sequence[torch.Tensor]) -> torch.Tensor:
        planes, votes, judged = batch
        predicted = torch.cat(model(planes), dim=1).float()
        is_face = votes[:, 0]
        entropy = nn.functional.binary_cross_entropy_with_logits(predicted[:, 0], is_face, judged, reduction="none")
        # Small faces cover few cells and large ones many, yet each should count alike.
        share = is_face / is_face.sum((1, 2), keepdim=True).clamp(min=1)
        false_faces = (entropy * (1 - is_face)).flatten(1).topk(_HARD_NEGATIVES).values.mean(1)
        error = (predicted[:, 1:] - votes[:, 1:7]).abs()
        in_eye_distances = error[:, :2].sum(1) / votes[:, 3].exp() + 0.6 * error[:, 2:4].sum(1)
        on_eyes = (error[:, 4:].sum(1) * votes[:, 7]).sum() / votes[:, 7].sum().clamp(min=1)
        return ((entropy + 4 * in_eye_distances) * share).sum((1, 2)).mean() + 2 * false_faces.mean() + on_eyes

    def _add_lookalike(self, rng: np.random.Generator, scene: np.ndarray) -> np.ndarray:
        rgb, eyes = augment.pick(rng, self._lookalikes)
        placed = _close_up(rng) if rng.random() < 0.7 else _anywhere(rng)
        to_source = geometry.face_to_photo(eyes) @ augment.maybe_mirror(rng) @ np.linalg.inv(placed)
        scene, _ = _paste(scene, rgb, None, to_source)
        if rng.random() < 0.5:
            # In a face's colours, so that colour cannot give it away.
            scene = augment.in_colors_of(scene, augment.pick(rng, self._faces)[0])
        return scene

    def _add_face(
        self, rng: np.random.Generator, scene: np.ndarray, face_to_scene: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        if self._faces and rng.random() < 0.45:
            (rgb, eyes), head = augment.pick(rng, self._faces), None
        else:
            portrait = augment.pick(rng, self._portraits)
            rgb, eyes = portrait.rgb, portrait.eyes
            head = portrait.labels[..., 0].copy() if rng.random() < 0.3 else None
        flip = augment.maybe_mirror(rng)
        return _paste(scene, rgb, head, geometry.face_to_photo(eyes) @ flip @ np.linalg.inv(face_to_scene))


def _anywhere(rng: np.random.Generator) -> np.ndarray:
    distance = augment.log_uniform(rng, 4.5, 60)
    tilt = rng.uniform(-0.9, 0.9) if rng.random() < 0.6 else rng.normal(0, 0.15)
    margin = 0.7 * distance
    return geometry.similarity(augment.turned(distance, tilt), rng.uniform(margin, PIXELS - margin, 2))


def _close_up(rng: np.random.Generator) -> np.ndarray:
    distance = augment.log_uniform(rng, 0.8, 1.25) / geometry.scale_of(CLOSE_UP_TO_FACE)
    return geometry.similarity(augment.turned(distance, rng.normal(0, 0.12)), rng.uniform(38, 90, 2))


def _paste(
    scene: np.ndarray, rgb: np.ndarray, mask: np.ndarray | None, to_source: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    mask = np.full(rgb.shape[:2], 255, np.uint8) if mask is None else mask
    opacity = geometry.warp(mask, to_source, _SIZE, outside=0) / np.float32(255)
    return augment.blend(Pyramid(rgb).warp(to_source, _SIZE), scene, opacity), opacity


def _mark(votes: np.ndarray, judged: np.ndarray, face_to_scene: np.ndarray) -> None:
    distance = geometry.scale_of(face_to_scene) / CELL
    offsets = face_to_scene[:2, 2, None, None] / CELL - _CELL_CENTRES
    away = np.hypot(*offsets)
    near = away < max(0.8, 0.3 * distance)
    judged[away < max(1.6, 0.7 * distance)] = 0
    judged[near] = votes[0, near] = 1
    votes[1:3, near] = offsets[:, near]
    votes[3, near] = np.log(distance)
    votes[4, near] = np.arctan2(face_to_scene[1, 0], face_to_scene[0, 0])
    if 2.5 < distance < 5:  # about a close-up's size
        for eye in geometry.transform(face_to_scene, np.array([[-0.5, 0], [0.5, 0]])):
            offsets = eye[:, None, None] / CELL - _CELL_CENTRES
            near = np.abs(offsets).max(axis=0) < 1.15
            votes[5:7, near] = offsets[:, near]
            votes[7, near] = 1


def _letterbox(rng: np.random.Generator, scene: np.ndarray, placements: list[np.ndarray]) -> None:
    """Greys out two opposite sides, as for a photo that is not square, and spares the eyes."""
    axis = int(rng.integers(2))
    low = int(rng.integers(1, 32))
    high = PIXELS - low
    for face_to_scene in placements:
        centre, reach = face_to_scene[axis, 2], 0.9 * geometry.scale_of(face_to_scene)
        low, high = min(low, max(int(centre - reach), 0)), max(high, int(centre + reach) + 1)
    lines = scene if axis == 1 else scene.swapaxes(0, 1)
    lines[:low] = lines[high:] = MID_GREY
