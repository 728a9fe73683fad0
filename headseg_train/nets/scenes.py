"""Composes a head with other surroundings and neighbours, which makes labels that are exact."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from headseg_runtime import polar
from headseg_runtime.image import geometry
from headseg_runtime.image.pyramid import Pyramid
from headseg_runtime.parts import Part

from ..samples.portrait import Portrait
from . import augment


@dataclass
class Scene:
    """A square picture of one head, whose points `to_face` takes to that head's frame."""

    rgb: np.ndarray
    head: np.ndarray
    known: np.ndarray
    parts: np.ndarray
    to_face: np.ndarray
    centre: float

    @property
    def size(self) -> tuple[int, int]:
        return len(self.rgb), len(self.rgb)

    def face_y(self) -> np.ndarray:
        """A column with each row's y in the head's frame."""
        return np.arange(len(self.rgb), dtype=np.float32)[:, None] * float(self.to_face[1, 1]) + float(
            self.to_face[1, 2]
        )


@dataclass(frozen=True)
class Composer:
    portraits: Sequence[Portrait]
    backgrounds: Sequence[Pyramid]

    def paste_matte(self, rng: np.random.Generator, scene: Scene, rgba: np.ndarray) -> None:
        """Replaces all but the head, which gets shoulders to stand on."""
        colors, alpha = cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), rgba[..., 3] / np.float32(255)
        if rng.random() < 0.6:
            colors = dyed(rng, colors, scene.parts)
        scene.rgb = augment.blend(colors, self.behind_matte(rng, scene, colors), alpha)

    def behind_matte(self, rng: np.random.Generator, scene: Scene, colors: np.ndarray) -> np.ndarray:
        return self._with_shoulders(rng, scene, self._surroundings(rng, scene, colors))

    def replace_surroundings(self, rng: np.random.Generator, scene: Scene) -> None:
        """Down to the jaw or a little further; the real shoulders stay."""
        behind = self._surroundings(rng, scene, scene.rgb)
        shoulders = np.clip((scene.face_y() - rng.uniform(0.6, 2.2)) / 0.5, 0, 1)
        # Shrunk a little, or a rim of the old background would give the outline away.
        kept = (
            cv2.GaussianBlur(cv2.max(scene.head, ~scene.known), (0, 0), rng.uniform(0.5, 1.2)) / np.float32(255)
        ) ** 2
        scene.rgb = augment.blend(scene.rgb, behind, np.maximum(kept, shoulders))

    def add_neighbour_in_front(self, rng: np.random.Generator, scene: Scene) -> None:
        other, to_other = self._neighbour(rng, scene, lowered=0.8)
        if other.matte is None:
            colors = Pyramid(other.rgb).warp(to_other, scene.size)
            alpha = cv2.GaussianBlur(geometry.warp(other.labels, to_other, scene.size, outside=0)[..., 0], (0, 0), 0.7)
        else:
            rgba = Pyramid(other.matte).warp(to_other, scene.size, outside=0)
            colors, alpha = cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), rgba[..., 3]
        nose = geometry.transform(geometry.inverse(scene.to_face), np.array([[[0.0, 0.4]]]))
        if geometry.nearest(alpha, nose).any():
            return  # it would be unclear whose head is meant
        opacity = alpha / np.float32(255)
        scene.rgb = augment.blend(colors, scene.rgb, opacity)
        scene.head = (scene.head * (1 - opacity)).astype(np.uint8)
        scene.known = cv2.max(scene.known, alpha)
        scene.parts = scene.parts * (alpha < 128)

    def _surroundings(self, rng: np.random.Generator, scene: Scene, colors: np.ndarray) -> np.ndarray:
        behind = augment.backdrop(rng, self.backgrounds, len(scene.rgb))
        kind = rng.random()
        if kind < 0.4:  # a neighbour, with the shoulders and surroundings of that photo
            other, to_other = self._neighbour(rng, scene, lowered=-0.2)
            inside = geometry.warp(np.full(other.parts.shape, 255, np.uint8), to_other, scene.size, outside=0)
            softened = cv2.blur(inside, (9, 9)) / np.float32(255)
            return augment.blend(Pyramid(other.rgb).warp(to_other, scene.size), behind, softened)
        if kind < 0.55:  # dark hair on a dark background is the commonest failure
            behind = cv2.convertScaleAbs(behind, alpha=rng.uniform(0.03, 0.3))
        elif kind < 0.7 and (is_hair := (scene.parts == Part.hair).view(np.uint8)).any():
            hair = np.array(cv2.mean(colors, is_hair)[:3]) * rng.uniform(0.7, 1.4)
            behind = cv2.transform(
                behind, np.column_stack([np.eye(3) * 0.5, hair - 0.5 * np.array(cv2.mean(behind)[:3])])
            )
        return cv2.GaussianBlur(behind, (0, 0), rng.uniform(0.7, 2.5)) if rng.random() < 0.4 else behind

    def _neighbour(self, rng: np.random.Generator, scene: Scene, lowered: float) -> tuple[Portrait, np.ndarray]:
        """Another head, and the map from the scene to its picture that puts it beside this one."""
        other, size, flip = augment.pick(rng, self.portraits), rng.uniform(0.65, 1.2), augment.maybe_mirror(rng)
        angle = rng.normal(0, 0.4) + rng.choice([0, np.pi])
        middle = augment.turned(rng.uniform(0.95, 1.6) * (1 + size), angle) * (1, 1.4) + (scene.centre, lowered)
        beside = geometry.similarity(augment.turned(size, rng.normal(0, 0.2)), middle)
        centred = geometry.scaling(1, (other.frame.centre, 0))
        return other, other.frame.to_photo @ centred @ flip @ geometry.inverse(beside) @ scene.to_face

    def _with_shoulders(self, rng: np.random.Generator, scene: Scene, behind: np.ndarray) -> np.ndarray:
        from_face, pixels = geometry.inverse(scene.to_face), len(behind)
        middle, width = (1.3 * scene.centre, rng.uniform(4.7, 5.5)), rng.uniform(2.6, 3.8) - 0.5 * abs(scene.centre)
        oval = geometry.transform(from_face, middle + polar.directions(48) * (width, 3.0))
        body = cv2.fillConvexPoly(np.zeros(scene.size, np.uint8), np.rint(oval).astype(np.int32), (255,), cv2.LINE_AA)
        cloth = cv2.convertScaleAbs(augment.backdrop(rng, self.backgrounds, pixels), alpha=rng.uniform(0.1, 1.1))
        return augment.blend(cloth, behind, body / np.float32(255))


def dyed(rng: np.random.Generator, rgb: np.ndarray, parts: np.ndarray, strands: int = 12) -> np.ndarray:
    """With hair of another colour, mostly a natural one, out to `strands` pixels beyond the part."""
    is_hair = (parts == Part.hair).view(np.uint8)
    if not is_hair.any():
        return rgb
    with_strands = cv2.dilate(is_hair, np.ones((2 * strands - 1,) * 2, np.uint8)) * (parts == 0) + is_hair
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    mean, wanted = np.clip(cv2.mean(grey, is_hair)[0] / 255, 0.04, 0.9), augment.log_uniform(rng, 0.07, 0.75)
    warmth = np.array([0.3, 0, -0.45]) * rng.uniform(-0.1, 1.3) + rng.normal(0, 0.3 if rng.random() < 0.1 else 0.03, 3)
    curves = np.linspace(0, 1, 256)[:, None] ** (np.log(wanted) / np.log(mean) * np.exp(-warmth * 0.7))
    hair = cv2.LUT(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), (255 * curves).astype(np.uint8)[None])
    return augment.blend(hair, rgb, cv2.GaussianBlur(with_strands.astype(np.float32), (0, 0), 1.2))


def puff_up(rng: np.random.Generator, scene: Scene) -> None:
    """Stretches all that lies around the face outwards, which makes for larger hair and hats than the photos have."""
    coarse = _coarse_grid(scene)
    offsets = geometry.transform(scene.to_face, coarse) - (scene.centre / 2, 0.4)
    radii = np.hypot(offsets[..., 0] / 1.1, offsets[..., 1] / 1.5)[..., None]
    # The neck is spared.
    strength = rng.uniform(0.2, 0.55, 2) * np.clip(
        1.8 - np.abs(offsets[..., 1:].clip(0)) + np.abs(offsets[..., :1]) / 2, 0, 1
    )
    moves = -offsets * strength * np.maximum(1 - 1 / np.maximum(radii, 1e-6), 0) / scene.to_face[0, 0]
    grid = cv2.resize(moves.astype(np.float32), scene.size) + pixel_grid(len(scene.rgb))
    scene.rgb, scene.head, scene.known = (
        geometry.sample(image, grid) for image in (scene.rgb, scene.head, scene.known)
    )
    scene.parts = geometry.nearest(scene.parts, grid)


def defocus(rng: np.random.Generator, scene: Scene) -> None:
    """Blurs one side, or all but the face, as a shallow depth of field does."""
    points = geometry.transform(scene.to_face, _coarse_grid(scene))
    side = augment.turned(1, rng.normal(-np.pi / 2, 1.2))
    away = points @ side if rng.random() < 0.7 else np.hypot(points[..., 0], points[..., 1] - 0.3)
    share = np.clip((away - rng.uniform(0.9, 1.8)) / rng.uniform(0.2, 0.7), 0, 1).astype(np.float32)
    side_of_blur = (int(rng.integers(3, 10)) | 1,) * 2
    scene.rgb = augment.blend(
        cv2.blur(cv2.blur(scene.rgb, side_of_blur), side_of_blur), scene.rgb, cv2.resize(share, scene.size)
    )


@cache
def pixel_grid(pixels: int) -> np.ndarray:
    return np.stack(np.meshgrid(*[np.arange(pixels, dtype=np.float32) + 0.5] * 2), axis=-1)


def _coarse_grid(scene: Scene) -> np.ndarray:
    return 8 * pixel_grid(len(scene.rgb) // 8)
