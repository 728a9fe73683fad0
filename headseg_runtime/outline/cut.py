"""Refines a rough outline in a channel of normals around it."""

from collections.abc import Callable

import cv2
import numpy as np

from ..image import geometry
from ..image.lab import unit_lab
from ..image.pyramid import Pyramid
from ..settings import CuttingSettings
from .closed_path import best_closed_path
from .cluster_tree import boundary_strengths
from .pinning import pin_scores
from .spline import as_points, closed_spline, resample

# As `Evidence.probability`.
Probability = Callable[[np.ndarray, np.ndarray], np.ndarray]

# Once samples would lie further apart than this many pixels, normals and samples multiply, up to a limit.
_WIDEST_STEP = 1.5
_MOST_SAMPLES = 96


def cut(
    photo: Pyramid,
    unit: float,
    rough_outline: np.ndarray,
    probability: Probability,
    settings: CuttingSettings,
    through: np.ndarray,
) -> np.ndarray:
    """The outline (n, 2), inside the photo, passing through each of the points `through`."""
    half_width = settings.half_width * unit
    density = max(1, min(2 * half_width / settings.samples / _WIDEST_STEP, _MOST_SAMPLES / settings.samples))
    normals, samples = round(settings.normals * density), round(settings.samples * density)
    step = 2 * half_width / samples

    pins, rough = _as_complex(through), _as_complex(rough_outline)
    # Each knot is a mean, so that the steps of a traced contour do not ripple the spline.
    centres, tangents = closed_spline(resample(rough, 4 * settings.knots).reshape(-1, 4).mean(axis=1), normals)
    outwards = -1j * tangents
    offsets = (np.arange(samples) - (samples - 1) / 2) * step
    channel = centres[:, None] + outwards[:, None] * offsets

    strengths, enclosed = _judge_gaps(photo, as_points(channel), probability, settings.evidence_weight, step)
    scores = strengths + enclosed * (settings.region_weight * step / unit)
    pinned = pin_scores(scores, (channel[:, 1:] + channel[:, :-1]) / 2, pins) if len(pins) else []
    path = offsets[best_closed_path(scores, settings.stiffness * density * step / unit)] + step / 2
    around = np.concatenate([path[-1:], path, path[:1]])
    outline = centres + outwards * np.convolve(around, (0.25, 0.5, 0.25), "valid")
    outline[pinned] = pins
    return np.clip(as_points(outline), 0, photo.size)


def _judge_gaps(
    photo: Pyramid, channel: np.ndarray, probability: Probability, evidence_weight: float, step: float
) -> tuple[np.ndarray, np.ndarray]:
    """For each gap between two samples of a normal: alpha, and the evidence's net vote for head inside it."""
    inside = geometry.is_inside(channel, photo.size)
    # Beyond the photo's edge, the evidence at that edge goes on.
    in_photo = channel.astype(np.float32)
    for axis, length in enumerate(photo.size):
        np.clip(in_photo[..., axis], 0, length, out=in_photo[..., axis])
    lab = unit_lab(photo.sample(in_photo, step=step))
    chance = probability(in_photo, lab)
    strengths = boundary_strengths(cv2.merge([lab, chance]), evidence_weight)
    return strengths * (inside[:, 1:] & inside[:, :-1]), np.cumsum(2 * chance[:, :-1] - 1, axis=1)


def _as_complex(points: np.ndarray) -> np.ndarray:
    return points[:, 0] + 1j * points[:, 1]
