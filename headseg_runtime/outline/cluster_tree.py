"""The cost map: each normal's pixels merged into one tree (eqs. 7 and 8)."""

import math

import numpy as np

from ..support.compiled import compiled

# Enough for the most samples that the settings allow.
_GAP_BITS = 0b111_1111
_MERGED = 2**31 - 1


@compiled
def boundary_strengths(values: np.ndarray, evidence_weight: float) -> np.ndarray:
    """For samples (normals, samples, 4) of L*, a*, b* and the chance of head: (normals, samples - 1).

    Entry k is alpha, the difference between the two clusters whose merging removed the boundary between
    samples k and k + 1. The most similar neighbours merge first. `values` is overwritten.
    """
    normals, samples, _ = values.shape
    strengths = np.empty((normals, samples - 1), np.float32)
    # Positive floats sort like their bits. With its gap in the lowest bits, the least one is a plain minimum
    # over integers, which the processor takes many at a time.
    bits = strengths.view(np.int32)
    pending = np.full((samples + 31) // 32 * 32, _MERGED, np.int32)
    # A cluster is a run of samples. Both its ends hold its mean, and each end's partner is the other end.
    partner = np.empty(samples, np.int64)
    for normal in range(normals):
        means = values[normal]
        for sample in range(samples):
            partner[sample] = sample
        for gap in range(samples - 1):
            strengths[normal, gap] = _difference(means, gap, evidence_weight)
            pending[gap] = bits[normal, gap] & ~_GAP_BITS | gap
        for _ in range(samples - 1):
            least = pending[0]
            for index in range(len(pending)):
                least = min(least, pending[index])
            gap = least & _GAP_BITS
            pending[gap] = _MERGED
            first, last = partner[gap], partner[gap + 1]
            share = (gap + 1 - first) / (last + 1 - first)
            for channel in range(4):
                mean = share * means[gap, channel] + (1 - share) * means[gap + 1, channel]
                means[first, channel] = means[last, channel] = mean
            partner[first], partner[last] = last, first
            for side in (first - 1, last):
                if 0 <= side < samples - 1:
                    strengths[normal, side] = _difference(means, side, evidence_weight)
                    pending[side] = bits[normal, side] & ~_GAP_BITS | side
    return strengths


@compiled
def _difference(means: np.ndarray, gap: int, evidence_weight: float) -> float:
    squares = np.float32(0)
    for channel in range(3):
        step = means[gap, channel] - means[gap + 1, channel]
        squares += step * step
    return math.sqrt(squares) + evidence_weight * abs(means[gap, 3] - means[gap + 1, 3])
