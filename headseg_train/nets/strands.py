"""Draws loose hair, of which the mattes have too little."""

import cv2
import numpy as np

from headseg_runtime.parts import Part

from . import augment

_STEPS = 14


def with_strands(
    rng: np.random.Generator, colors: np.ndarray, alpha: np.ndarray, parts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The head's colours and alpha, with straight or curly strands that leave the edge of its hair."""
    soft = cv2.GaussianBlur(alpha, (0, 0), 3)
    roots = np.argwhere((parts == Part.hair) & (soft > 170) & (soft < 235))
    if len(roots) < 20:
        return colors, alpha
    rows, columns = roots[rng.integers(len(roots), size=int(augment.log_uniform(rng, 8, 300)))].T
    slopes = [cv2.Sobel(soft, cv2.CV_32F, *axis)[rows, columns] for axis in ((0, 1), (1, 0))]
    shape = (len(rows), _STEPS)
    # They lean the same way, as combed hair does, and then each curls by itself.
    leaving = np.arctan2(-slopes[0], -slopes[1]) + rng.normal(0, 0.7) + rng.normal(0, rng.uniform(0.1, 0.6), len(rows))
    turns = augment.log_uniform(rng, 0.04, 0.5) * (rng.normal(0, 1, (len(rows), 1)) + rng.normal(0, 0.5, shape))
    steps = rng.exponential(augment.log_uniform(rng, 0.5, 1.6), (len(rows), 1)).clip(0, 3) + 0.3
    paths = (columns + 1j * rows)[:, None] + np.cumsum(
        steps * np.exp(1j * (leaving[:, None] + turns.cumsum(axis=1))), axis=1
    )
    # Drawn at twice the size, so that a strand can be thinner than a pixel.
    lines = np.rint(32 * np.stack([paths.real, paths.imag], axis=-1)).astype(np.int32)
    drawn = np.zeros((2 * len(alpha), 2 * len(alpha)), np.uint8)
    for some, strength, width in zip(
        np.array_split(lines, 3), (130, 220, 255), (1, 1, int(rng.integers(1, 5))), strict=True
    ):
        cv2.polylines(drawn, list(some), False, (strength,), width, cv2.LINE_AA, shift=4)
    strands = cv2.resize(drawn, alpha.shape, interpolation=cv2.INTER_AREA) / np.float32(255)
    added = strands * (255 - alpha)
    shade = np.clip(colors[rows, columns].mean(axis=0) * augment.log_uniform(rng, 0.7, 1.4), 0, 255)
    total = alpha + added
    return augment.blend(np.full_like(colors, shade), colors, added / np.maximum(total, 1)), total.astype(np.uint8)
