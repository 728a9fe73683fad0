"""The PCA shape model, from augmented radius vectors (Schneider et al., section 2.3)."""

from collections.abc import Iterator

import numpy as np

from headseg_runtime.polar.shape_model import ShapeModel

from ..settings import ShapeSettings
from .prior import mirrored_rays


def complete_radii(radii: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Where a photo's edge cuts a ray short, takes the mean of the heads seen to reach further on that ray."""
    completed = radii.astype(np.float64)
    for ray in np.flatnonzero(~seen.all(axis=0)):
        observed = np.sort(completed[seen[:, ray], ray])
        bounds = completed[~seen[:, ray], ray]
        shorter = np.searchsorted(observed, bounds)
        sums = np.append(observed[::-1].cumsum()[::-1], 0)[shorter]
        longer = len(observed) - shorter
        completed[~seen[:, ray], ray] = np.where(longer > 0, sums / np.maximum(longer, 1), bounds)
    return completed


def augmented(radii: np.ndarray, settings: ShapeSettings) -> Iterator[np.ndarray]:
    """Each combination of mirroring, rotation and scale. Radii are linear, so a scale multiplies them."""
    angles = radii.shape[1]
    shift = round(settings.rotation_degrees / 360 * angles)
    for facing in (radii, radii[:, mirrored_rays(angles)]) if settings.mirror else (radii,):
        for turn in sorted({-shift, 0, shift}):
            for scale in sorted({1 - settings.scaling, 1, 1 + settings.scaling}):
                yield np.roll(facing, turn, axis=1) * scale


def fit_shapes(radii: np.ndarray, settings: ShapeSettings) -> tuple[ShapeModel, list[float]]:
    """The model, and the share of the variance that each component explains."""
    count, sums, products = 0, np.zeros(radii.shape[1]), np.zeros((radii.shape[1],) * 2)
    for copy in augmented(radii, settings):
        count += len(copy)
        sums += copy.sum(axis=0)
        products += copy.T @ copy
    mean = sums / count
    variances, vectors = np.linalg.eigh(products / count - np.outer(mean, mean))
    variances = np.maximum(variances[::-1], 0)
    components = vectors.T[::-1][: settings.components]
    # A component's sign is arbitrary. Mirroring makes pairs of entries tie in size, so take the first large one.
    sizes = np.abs(components)
    leading = (sizes > 0.9 * sizes.max(axis=1, keepdims=True)).argmax(axis=1)
    components = components * np.sign(components[np.arange(len(components)), leading])[:, None]
    kept = variances[: settings.components]
    model = ShapeModel(*(part.astype(np.float32) for part in (mean, components, np.sqrt(kept))))
    return model, (kept / max(variances.sum(), 1e-12)).round(4).tolist()
