"""Gauss-remove (section III). docs/papers.md says where and why it departs from the paper."""

import cv2
import numpy as np

from .rows import between_outermost

# The Sobel response that ends a row's background.
_EDGE = 24
# Mahalanobis distances.
_BACKGROUND = 5.0
_SKIN_SAMPLE = 4.0
_SKIN = 3.03
_LOCATION = 2.22
# In head widths. Depths count down from the top of the head.
_ELLIPSE = (0.68, 0.92)
_FACE_DEPTHS = (0.32, 1.39)
_HAIR_DEPTH = 0.87
_RIM = 0.04
_SMOOTHING = 0.22
# Under a half, which gives back the rim of skin that the first blur mixed with its surroundings.
_SMOOTHED_ABOVE = 0.46
# As a share of the ellipse's median luminance.
_DARKEST_SKIN = 0.58


def gauss_remove(rgb: np.ndarray) -> np.ndarray:
    """The face of a photo about 225 pixels long; all False if there is none."""
    blurred = cv2.blur(rgb, (3, 3))
    luminance = cv2.cvtColor(blurred, cv2.COLOR_RGB2GRAY)
    colors = blurred.astype(np.float32)
    nothing = np.zeros(luminance.shape, bool)

    edges = cv2.magnitude(*(cv2.Sobel(luminance, cv2.CV_32F, dx, 1 - dx) for dx in (0, 1))) > _EDGE
    person = _morph(~_fits(colors, colors[~between_outermost(edges)], _BACKGROUND), cv2.MORPH_OPEN, 3)
    width, top = _head_width_and_top(person)
    if width < 8 or person.all():
        return nothing

    ellipse = person & _brightest_ellipse(luminance * person, width, top)
    sample = colors[ellipse]
    if len(sample) < 20 or not _could_be_skin(np.median(sample, axis=0)):
        return nothing
    sample = sample[_fits(sample[None], sample, _SKIN_SAMPLE)[0]]
    # The silhouette's rim blends hair and background into colours that pass for skin.
    inner = person & _morph(between_outermost(person), cv2.MORPH_ERODE, _RIM * width)
    skin = inner & _fits(colors, sample, _SKIN)
    # Shadows stretch the Gaussian towards dark hair. In the upper part, what is that dark is hair.
    upper = np.s_[: top + round(_HAIR_DEPTH * width)]
    skin[upper] &= luminance[upper] > _DARKEST_SKIN * np.median(luminance[ellipse])
    skin = _morph(skin, cv2.MORPH_OPEN, 3)

    face = between_outermost(skin & _near_the_face(skin, width, top))
    return cv2.blur(face * np.uint8(255), (round(_SMOOTHING * width) | 1,) * 2) > 255 * _SMOOTHED_ABOVE


def _fits(colors: np.ndarray, sample: np.ndarray, distance: float) -> np.ndarray:
    """Which of a grid of colours lie within a Mahalanobis distance of the sample's Gaussian (eq. 1)."""
    if len(sample) < 2:
        return np.zeros(colors.shape[:2], bool)
    # A flat colour still has the noise of rounding to 8 bits.
    whiten = np.linalg.inv(np.linalg.cholesky(np.cov(sample.T) + 1.5 * np.eye(3)))
    white = cv2.transform(colors, np.column_stack([whiten, -whiten @ sample.mean(axis=0, dtype=np.float64)]))
    return cv2.transform(white * white, np.ones((1, 3))) < distance**2


def _head_width_and_top(person: np.ndarray) -> tuple[float, int]:
    """The widest row, down to where the silhouette is nearly as deep as it is wide: above the shoulders."""
    widths = person.sum(axis=1)
    top = int((widths > 0.03 * len(person)).argmax())
    widest = np.maximum.accumulate(widths[top:])
    reached = (np.arange(len(widest)) > 0.7 * widest) & (widest > 0.08 * len(person))
    return float(widest[reached.argmax() if reached.any() else -1]), top


def _brightest_ellipse(luminance: np.ndarray, width: float, top: int) -> np.ndarray:
    """Within a head width of the top, since a shirt may be brighter than the face."""
    half_width, half_height = (round(share * width / 2) for share in _ELLIPSE)
    kernel = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * half_width + 1, 2 * half_height + 1))
    sums = cv2.filter2D(luminance, cv2.CV_32F, kernel.astype(np.float32), borderType=cv2.BORDER_CONSTANT)
    y, x = np.unravel_index(sums[: top + round(width) + 1].argmax(), sums.shape)
    ellipse = cv2.ellipse(np.zeros_like(luminance), (int(x), int(y)), (half_width, half_height), 0, 0, 360, (1,), -1)
    return ellipse.view(np.bool_)


def _near_the_face(skin: np.ndarray, width: float, top: int) -> np.ndarray:
    """The upright Gaussian over places. It is fitted at a face's depths, or a bare chest would pull it down."""
    first, last = (top + round(depth * width) for depth in _FACE_DEPTHS)
    rows, columns = np.nonzero(between_outermost(skin)[first:last])
    if not len(rows):
        return np.zeros_like(skin)
    down = (np.arange(len(skin)) - first - rows.mean()) / (rows.std() + 1)
    across = (np.arange(skin.shape[1]) - columns.mean()) / (columns.std() + 1)
    return down[:, None] ** 2 + across**2 < _LOCATION**2


def _could_be_skin(color: np.ndarray) -> bool:
    """Skin of every tone is reddish, or grey in a grey photo."""
    return bool(color[0] >= color[1:].max() - 5)


def _morph(mask: np.ndarray, operation: int, size: float) -> np.ndarray:
    return cv2.morphologyEx(mask.view(np.uint8), operation, np.ones((round(size) | 1,) * 2, np.uint8)).view(np.bool_)
