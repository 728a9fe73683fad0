"""Shape-constrained maximisation of chi squared (Schneider et al., section 2.3)."""

import cv2
import numpy as np

from ..polar.shape_model import ShapeModel
from ..settings import ColorSettings
from ..support.compiled import compiled

_MOST_PROJECTIONS = 30
_CONVERGED = 1e-3
_SMALLEST_RADIUS = 0.3


def chi_squared(head: np.ndarray, background: np.ndarray) -> float:
    """Eq. 4, for two normalised histograms."""
    return float(((head - background) ** 2 / np.maximum(head + background, 1e-12)).sum())


def fit_radii(
    posterior: np.ndarray, known: np.ndarray, shapes: ShapeModel, cell: float, settings: ColorSettings
) -> np.ndarray:
    """The head's radii in eye distances, from a polar posterior whose cells are `cell` long."""
    angles, cells = posterior.shape
    # Unknown cells fall in an extra bin, which belongs to neither histogram.
    bins = np.where(known, np.minimum(posterior * settings.bins, settings.bins - 1), settings.bins).astype(np.uint8)
    # Row 0 counts the head's cells in each bin, and row 1 the background's.
    counts, ends = np.zeros((2, settings.bins + 1)), np.zeros(angles, np.int64)
    counts[1] = cv2.calcHist([bins], [0], None, [settings.bins + 1], (0, settings.bins + 1)).ravel()

    radii, previous = shapes.mean, -np.inf
    for _ in range(_MOST_PROJECTIONS):
        _move(bins, counts, ends, np.clip(np.rint(radii / cell), 1, cells - 1).astype(np.int64))
        current = chi_squared(*(counts[:, :-1] / np.maximum(counts[:, :-1].sum(axis=1, keepdims=True), 1)))
        if abs(current - previous) < _CONVERGED:
            break
        previous = current
        _maximise(bins, counts, ends, settings.steps_per_projection)
        radii = np.maximum(shapes.reconstruct(ends * cell), _SMALLEST_RADIUS)
    return radii


@compiled
def _maximise(bins: np.ndarray, counts: np.ndarray, ends: np.ndarray, steps: int) -> None:
    """Eq. 5: each ray grows or shrinks by a cell towards the histogram that suits that cell better."""
    wanted, unknown = ends.copy(), counts.shape[1] - 1
    for _ in range(steps):
        in_head, in_background = counts[0, :unknown].sum(), counts[1, :unknown].sum()
        for ray in range(len(ends)):
            outer, inner = bins[ray, ends[ray]], bins[ray, ends[ray] - 1]
            if outer != unknown and counts[0, outer] * in_background > counts[1, outer] * in_head:
                wanted[ray] = min(ends[ray] + 1, bins.shape[1] - 1)
            elif inner != unknown and counts[0, inner] * in_background < counts[1, inner] * in_head:
                wanted[ray] = max(ends[ray] - 1, 1)
        _move(bins, counts, ends, wanted)


@compiled
def _move(bins: np.ndarray, counts: np.ndarray, ends: np.ndarray, wanted: np.ndarray) -> None:
    """Moves each ray's end, and recounts only the cells that change sides."""
    for ray in range(len(ends)):
        gain = 1 if wanted[ray] > ends[ray] else -1
        for cell in range(min(ends[ray], wanted[ray]), max(ends[ray], wanted[ray])):
            counts[0, bins[ray, cell]] += gain
            counts[1, bins[ray, cell]] -= gain
        ends[ray] = wanted[ray]
