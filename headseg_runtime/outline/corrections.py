"""Makes the outline pass through given points. Points are complex numbers here."""

import numpy as np

from .spline import arc_lengths

# A point further off than this share of the channel's half width bends the channel towards it.
_FAR = 0.4
# The bend reaches this many times the point's distance along the outline, and this many eye distances more.
_REACH = (2.5, 0.35)


def bend_through(curve: np.ndarray, pins: np.ndarray, half_width: float, eye_distance: float) -> np.ndarray:
    """The curve with every pin well inside its channel."""
    bent = curve.copy()
    held: list[int] = []
    for pin in pins:
        nearest = int(np.abs(bent - pin).argmin())
        pull = pin - bent[nearest]
        if abs(pull) > _FAR * half_width:
            lengths = arc_lengths(bent)
            ahead = (lengths[:-1] - lengths[nearest]) % lengths[-1]
            weights = np.zeros(len(bent))
            for along in (ahead, -ahead % lengths[-1]):
                # The bend ends at an earlier pin, which must stay where it is.
                stops = [along[vertex] for vertex in held if along[vertex] > 0]
                reach = min(_REACH[0] * abs(pull) + _REACH[1] * eye_distance, lengths[-1] / 3, *stops)
                weights = np.maximum(weights, np.cos(np.minimum(along / reach, 1) * np.pi / 2))
            bent += weights * pull
        held.append(nearest)
    return bent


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
