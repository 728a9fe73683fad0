"""The polar reference frame (Schneider et al., section 2.1).

A polar image is (angles, radii). Ray 0 points from between the eyes to the eye on the photo's right, and
later rays turn towards the chin. Cell r of a ray covers the radii [r, r+1) * reach / radii.
"""

from functools import cache

import numpy as np

from ..image import geometry
from ..image.frame import Frame
from ..image.masks import running_lead
from ..settings import PolarSettings

# The values of a trimap.
BACKGROUND, UNCERTAIN, HEAD = 0, 128, 255


@cache
def directions(angles: int) -> np.ndarray:
    turns = np.arange(angles) * (2 * np.pi / angles)
    return np.stack([np.cos(turns), np.sin(turns)], axis=-1)


def cell_length(polar: PolarSettings) -> float:
    return polar.reach / polar.radii


@cache
def _face_grid(polar: PolarSettings) -> np.ndarray:
    radii = (np.arange(polar.radii) + 0.5) * cell_length(polar)
    return (directions(polar.angles)[:, None] * radii[:, None]).astype(np.float32)


def photo_grid(frame: Frame, polar: PolarSettings) -> np.ndarray:
    """Where each polar cell's centre lies in the photo: (angles, radii, 2)."""
    return geometry.transform(frame.to_photo, _face_grid(polar))


def outline_of(radii: np.ndarray, frame: Frame) -> np.ndarray:
    """The photo's points for one radius per ray, in eye distances."""
    return geometry.transform(frame.to_photo, directions(len(radii)) * radii[:, None])


def to_face_image(image: np.ndarray, polar: PolarSettings, pixels: int, reach: float) -> np.ndarray:
    """Unrolls a polar image to a square that reaches `reach` eye distances from its centre to each side."""
    steps = ((np.arange(pixels, dtype=np.float32) + 0.5) * 2 / pixels - 1) * (reach / cell_length(polar))
    x, y = np.meshgrid(steps, steps)
    rays = np.arctan2(y, x) % (2 * np.pi) * (polar.angles / (2 * np.pi))
    return geometry.sample(np.vstack([image, image[:1]]), np.stack([np.hypot(x, y), rays + 0.5], axis=-1))


def radii_of(is_head: np.ndarray, known: np.ndarray, polar: PolarSettings) -> tuple[np.ndarray, np.ndarray]:
    """Each ray's cut that mislabels the fewest known cells, in eye distances, and whether that cut is seen.

    A cut with only unknown cells just beyond it, as at the photo's edge, is no more than a lower bound.
    """
    totals = running_lead(is_head & known, ~is_head & known)
    cells = np.where(totals.max(axis=1) > 0, totals.argmax(axis=1) + 1, 0)
    seen = known[np.arange(polar.angles), np.minimum(cells + 1, polar.radii - 1)]
    return cells * cell_length(polar), seen
