"""The colours on both sides of the outline, and the alpha that follows from them."""

import cv2
import numpy as np

from ..image.pyramid import shrunk

# Lengths are in eye distances. The band is wider inside, since an outline runs around loose hair.
BAND_INSIDE = 0.35
BAND_OUTSIDE = 0.22
COLOR_REACH = 0.08
_EDGE_WIDTH = 0.02
_PURE_FROM = 0.06
# The prior's variance of alpha just inside and just outside the outline.
_DOUBT = (0.6, 0.08)
# For colours from 0 to 1.
_NOISE = 0.01
_CLEAR_CONTRAST = 0.45
_DARK = (0.3, 0.7)
_ROWS, _COLUMNS = np.triu_indices(3)
_SQUARES = np.array([[3, 4, 5], [4, 6, 7], [5, 7, 8]])


def local_model(
    colors: np.ndarray, distance: np.ndarray, visible: np.ndarray | bool, settled: np.ndarray, eye_distance: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each pixel: alpha's three weights on colour and its offset, the head's colour, the background's."""
    near = (distance > -BAND_INSIDE - 3 / eye_distance) & (distance < BAND_OUTSIDE + 3 / eye_distance)
    moments = np.dstack([colors, colors[..., _ROWS] * colors[..., _COLUMNS], np.ones_like(distance)])
    trust = np.clip(np.abs(distance) / (2 * _PURE_FROM) - 0.5, 0, 1) * visible
    back, back_spread = _gaussians(moments, trust * (distance > 0), near, eye_distance)
    # Before a dark background, a dark patch inside the outline is hair or shadow far more often than a gap.
    lit = np.clip((back.max(axis=1, keepdims=True) - _DARK[0]) / (_DARK[1] - _DARK[0]), 0, 1) ** 2
    # The less a pixel looks like the background, the purer a sample of the head it is.
    purity = np.zeros_like(distance)
    from_back = colors[near] - back
    purity[near] = np.maximum(lit * _dot(from_back, from_back), 0.03)[:, 0] ** 2
    head, head_spread = _gaussians(moments, trust * (distance < 0) * purity, near, eye_distance)

    expected = np.clip(0.5 - distance / (2 * max(_EDGE_WIDTH, 0.7 / eye_distance)), 0, 1)
    share, outwards, contrast = expected[near][:, None], distance[near][:, None], head - back
    fading = np.clip(np.minimum(1 + outwards / BAND_INSIDE, 1 - outwards / BAND_OUTSIDE), 0, 1)
    doubt = np.where(outwards < 0, _DOUBT[0] * fading, _DOUBT[1] * fading**2)
    doubt *= np.maximum(lit, np.clip(1 + outwards / (3 * _EDGE_WIDTH), 0, 1) ** 2)
    # Where the two look alike, as where a neck is cut, colour says nothing and the outline stands.
    doubt *= np.minimum(_dot(contrast, contrast) / _CLEAR_CONTRAST**2, 1) ** 2
    doubt *= 1 - settled[near][:, None]
    weight = 0.1 + 0.8 * share[..., None]
    spread = weight * head_spread + (1 - weight) * back_spread + _NOISE**2 * np.eye(3, dtype=np.float32)
    direction = _solve(spread, contrast)
    gain = doubt * direction / (1 + doubt * _dot(direction, contrast))
    offset = share - _dot(gain, back + share * contrast)

    line = np.zeros((*distance.shape, 4), np.float32)
    line[..., 3] = expected
    # Deeper in, a pixel must look more like the background to fade, or highlights in hair would.
    line[near] = np.hstack([gain, offset]) * (1 + 2 * np.maximum(-outwards, 0))
    head_colors, back_colors = colors.copy(), colors.copy()
    head_colors[near], back_colors[near] = head, back
    return line, head_colors, back_colors


def _gaussians(
    moments: np.ndarray, weights: np.ndarray, where: np.ndarray, eye_distance: float
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and covariance of the weighted colours around each pixel of `where`."""
    sums = shrunk(moments * weights[..., None], 2)
    sigma = max(COLOR_REACH * eye_distance / 2, 0.7)
    close = cv2.GaussianBlur(sums, (0, 0), sigma)
    # Faint copies from further away serve where nothing is close.
    far = cv2.blur(close, (round(8 * sigma) | 1,) * 2)
    sums = close + 0.01 * far + 1e-6 * (sums.mean(axis=(0, 1)) + 1e-6 * moments[0, 0])
    local = cv2.resize(sums, None, fx=2, fy=2)[: len(where), : where.shape[1]][where]
    local = local[:, :9] / local[:, 9:]
    means = local[:, :3]
    return means, local[:, _SQUARES] - means[:, :, None] * means[:, None]


def _solve(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Cramer's rule for symmetric 3 x 3 systems; several times faster here than np.linalg.solve."""
    a, b, c = matrices.swapaxes(0, 1)
    adjugate = np.stack([np.cross(b, c), np.cross(c, a), np.cross(a, b)], axis=1)
    return np.einsum("nij,nj->ni", adjugate, vectors) / _dot(adjugate[:, 0], a)


def _dot(vectors: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.einsum("nc,nc->n", vectors, others)[:, None]
