"""The linear model of head shapes (Schneider et al., section 2.3)."""

from dataclasses import dataclass

import numpy as np

from ..support.portable import either, solved


@dataclass(frozen=True)
class ShapeModel:
    """A shape is one radius per polar ray, in eye distances."""

    mean: np.ndarray
    components: np.ndarray
    """(components, angles), orthonormal."""
    deviations: np.ndarray
    """The standard deviation of each component's weight."""

    def project(self, radii: np.ndarray, known: np.ndarray | None = None) -> np.ndarray:
        """The weights of the nearest shape (eq. 6), judged on the `known` rays alone."""
        offsets = radii - self.mean

        def from_some() -> np.ndarray:
            seen = self.components * known
            # Without this pull towards the mean, the unseen rays could go anywhere.
            pull = np.diag((0.5 / np.maximum(self.deviations, 1e-3)) ** 2)
            return solved(seen @ seen.T + pull, seen @ offsets)

        return either(known is None or known.all(), lambda: self.components @ offsets, from_some)

    def instance(self, weights: np.ndarray) -> np.ndarray:
        return self.mean + weights @ self.components

    def reconstruct(self, radii: np.ndarray, known: np.ndarray | None = None) -> np.ndarray:
        return self.instance(self.project(radii, known))

    def misfit(self, radii: np.ndarray, known: np.ndarray) -> float:
        """The mean distance from the nearest plausible shape, in eye distances."""
        weights = np.clip(self.project(radii, known), -3 * self.deviations, 3 * self.deviations)
        return (np.abs(self.instance(weights) - radii) * known).sum() / np.maximum(known.sum(), 1)
