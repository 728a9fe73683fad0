"""Clips whose truth is exact: cut-out heads on drawn shoulders, moved over a background."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from headseg_runtime.image import geometry
from headseg_runtime.image.frame import Frame
from headseg_runtime.image.pyramid import Pyramid

# Gives the map from the face frame to the picture at a frame's number.
type Way = Callable[[int], np.ndarray]


@dataclass(frozen=True)
class Actor:
    colors: np.ndarray
    alpha: np.ndarray
    frame: Frame
    cloth: tuple[int, int, int] = (60, 80, 120)


class Staged(NamedTuple):
    rgb: np.ndarray
    alphas: list[np.ndarray]
    """For each actor, from 0 to 1: what is seen of the head."""
    is_cloth: np.ndarray


def placed(x: float, y: float, unit: float, roll: float = 0) -> np.ndarray:
    return geometry.similarity((unit * np.cos(roll), unit * np.sin(roll)), (x, y))


def staged(
    cast: Sequence[tuple[Actor, Way]],
    wall: np.ndarray,
    size: tuple[int, int],
    count: int,
    *,
    pan: float = 0,
    noise: float = 3,
) -> Iterator[Staged]:
    """Later actors are in front. The wall moves by up to `pan` pixels a frame, and the `noise` is in levels."""
    random, behind = np.random.default_rng(0), Pyramid(wall)
    step = 0.7 * min(np.divide(behind.size, size))
    layers = [Pyramid(cv2.cvtColor(np.dstack([one.colors, one.alpha]), cv2.COLOR_RGBA2mRGBA)) for one, _ in cast]
    for number in range(count):
        shift = 0.2 * size[0] + pan * 10 * np.sin(number / 10)
        rgb: np.ndarray = behind.warp(geometry.scaling(step, (shift * step, 0)), size).astype(np.float32)
        alphas: list[np.ndarray] = []
        is_cloth = np.zeros(size[::-1], bool)
        for (actor, way), layer in zip(cast, layers, strict=True):
            to_picture = way(number)
            head = layer.warp(actor.frame.to_photo @ geometry.inverse(to_picture), size, outside=0).astype(np.float32)
            alpha, cloth = head[..., 3] / 255, _shoulders(to_picture, actor.frame, size)
            rgb += (np.array(actor.cloth, np.float32) - rgb) * cloth[..., None]
            rgb = rgb * (1 - alpha[..., None]) + head[..., :3]
            alphas = [*(other * (1 - alpha) * (1 - cloth) for other in alphas), alpha]
            is_cloth = (is_cloth | (cloth > 0)) & (alpha < 0.5)
        rgb += noise * random.standard_normal(rgb.shape, np.float32)
        yield Staged(np.clip(np.rint(rgb), 0, 255).astype(np.uint8), alphas, is_cloth)


def _shoulders(to_picture: np.ndarray, frame: Frame, size: tuple[int, int]) -> np.ndarray:
    x, y = geometry.pixel_centres(geometry.inverse(to_picture), size)
    inside = 1 - np.hypot((x - 1.3 * frame.centre) / 3.2, (y - 5.3) / 3)
    return np.clip(inside * 3 * geometry.scale_of(to_picture), 0, 1)
