"""The cost map: each normal's pixels merged into one tree (eqs. 7 and 8)."""

import math

import numpy as np

from ..compiled import compiled


@compiled
def boundary_strengths(values: np.ndarray, evidence_weight: float) -> np.ndarray:
    """For samples (normals, samples, 4) of L*, a*, b* and the chance of head: (normals, samples - 1).

    Entry k is alpha, the difference between the two clusters whose merging removed the boundary between
    samples k and k + 1. The most similar neighbours merge first. `values` is overwritten.
    """
    normals, samples, _ = values.shape
    strengths = np.empty((normals, samples - 1), np.float32)
    pending = np.empty(samples - 1, np.float32)
    # A cluster is a run of samples. Both its ends hold its mean, and each end's partner is the other end.
    partner = np.empty(samples, np.int64)
    for normal in range(normals):
        means = values[normal]
        for sample in range(samples):
            partner[sample] = sample
        for gap in range(samples - 1):
            pending[gap] = _difference(means, gap, evidence_weight)
        for _ in range(samples - 1):
            gap, least = 0, pending[0]
            for other in range(1, samples - 1):
                if pending[other] < least:
                    gap, least = other, pending[other]
            strengths[normal, gap] = least
            pending[gap] = math.inf
            first, last = partner[gap], partner[gap + 1]
            share = (gap + 1 - first) / (last + 1 - first)
            for channel in range(4):
                mean = share * means[gap, channel] + (1 - share) * means[gap + 1, channel]
                means[first, channel] = means[last, channel] = mean
            partner[first], partner[last] = last, first
            if first > 0:
                pending[first - 1] = _difference(means, first - 1, evidence_weight)
            if last < samples - 1:
                pending[last] = _difference(means, last, evidence_weight)
    return strengths


@compiled
def _difference(means: np.ndarray, gap: int, evidence_weight: float) -> float:
    squares = np.float32(0)
    for channel in range(3):
        step = means[gap, channel] - means[gap + 1, channel]
        squares += step * step
    return math.sqrt(squares) + evidence_weight * abs(means[gap, 3] - means[gap + 1, 3])
