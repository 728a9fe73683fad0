"""Makes a cut pass through given points. Points are complex numbers here."""

import numpy as np


def pin_scores(scores: np.ndarray, gap_points: np.ndarray, pins: np.ndarray) -> list[int]:
    """Leaves only the nearest gap open on one normal for each pin, and returns those normals."""
    normals: list[int] = []
    for pin in pins:
        distances = np.abs(gap_points - pin)
        distances[normals] = np.inf
        normal, gap = np.unravel_index(distances.argmin(), distances.shape)
        scores[normal] = -np.inf
        scores[normal, gap] = 0
        normals.append(int(normal))
    return normals
