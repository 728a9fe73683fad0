"""Shape-constrained maximisation of chi squared (Schneider et al., section 2.3)."""

import numpy as np

from ..settings import ColorSettings
from ..shape_model import ShapeModel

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
    rays = np.arange(angles)
    # Unknown cells fall in an extra bin, which belongs to neither histogram.
    bins = np.where(known, np.minimum(posterior * settings.bins, settings.bins - 1), settings.bins).astype(np.uint8)

    def histogram(values: np.ndarray) -> np.ndarray:
        return np.bincount(values, minlength=settings.bins + 1)

    everywhere = histogram(bins.ravel())

    def normalised(in_head: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        head, background = in_head[:-1], (everywhere - in_head)[:-1]
        return head / max(head.sum(), 1), background / max(background.sum(), 1)

    radii, previous = shapes.mean, -np.inf
    for _ in range(_MOST_PROJECTIONS):
        ends = np.clip(np.rint(radii / cell), 1, cells - 1).astype(np.int16)
        in_head = histogram(bins[np.arange(cells, dtype=np.int16) < ends[:, None]])
        current = chi_squared(*normalised(in_head))
        if abs(current - previous) < _CONVERGED:
            break
        previous = current
        for _ in range(settings.steps_per_projection):
            head, background = normalised(in_head)
            preference = np.append(head - background, 0)
            outer, inner = bins[rays, ends], bins[rays, ends - 1]
            # Eq. 5.
            grow = (preference[outer] > 0) & (ends < cells - 1)
            shrink = (preference[inner] < 0) & ~grow & (ends > 1)
            in_head += histogram(outer[grow]) - histogram(inner[shrink])
            ends = ends + grow - shrink
        radii = np.maximum(shapes.reconstruct(ends * cell), _SMALLEST_RADIUS)
    return radii
