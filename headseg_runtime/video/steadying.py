"""Holds an answer where the picture stands still, and lets go of it where the picture moves. All of it is portable.

Differences are in the units of the networks' colour planes, of which one is 58 levels of a byte.
"""

from typing import Any

import numpy as np

from ..image.masks import blurred

# What is put down to a camera's noise until that has been measured, and the most that ever is.
USUAL_NOISE, _MOST_NOISE = 0.008, 0.03
# In cells: a place has begun to move at the first of these shifts, and has moved at the second.
_STIRRED, _MOVED = 0.06, 0.22
# So that a flicker of the light is no movement where the picture is flat.
_LEAST_STEEPNESS = 0.12
# Noise differs from place to place, and is higher in the shadows.
_NOISE_MARGIN = 2.0
# The estimate of the noise falls quickly and rises slowly, since movement can only add to what is measured.
_FALLING, _RISING = 0.3, 0.05
# In frames: an answer is renewed after so many, however still the picture is.
_LONGEST_REST = 45
# Staleness per frame: for an edge that has moved all round, and for that times an inside that has.
_PER_EDGE, _PER_EDGE_AND_INSIDE = 1.5, 40.0
# The same for the rim of the blurred mask above this share, where a hand that comes before the chin shows at once.
_PER_INTRUSION, _JUST_INSIDE = 8.0, 0.9
# An answer that is held counts as up to this many new ones.
_MOST_WEIGHT = 5
# It counts for less once the head has gone this many cells, or the alignment's errors would add up to a lag.
_TRAVELLING_WEIGHT, _SHORT_WAY = 1.0, 0.15


def difference(before: np.ndarray, now: np.ndarray) -> np.ndarray:
    """Around each place of two aligned pictures (3, rows, columns)."""
    # Blurred first, which takes out most of the noise, and spares the one-sided difference along an edge that moves.
    red, green, blue = (np.abs(blurred((now - before)[plane])) for plane in range(3))
    return (red + green + blue) / 3


def noise_after(noise: Any, differs: np.ndarray, share: np.ndarray, steep: np.ndarray) -> Any:
    """The next estimate of the difference that noise alone makes. It is measured where the head is flattest."""
    flatness = share * share / (steep * steep)
    measured = np.minimum(mean_over(differs, flatness * flatness), _MOST_NOISE)
    return noise + (measured - noise) * np.where(measured < noise, _FALLING, _RISING)


def steepness(picture: np.ndarray) -> np.ndarray:
    """About the `difference` that a shift by one cell would make at each place."""
    padded = np.pad(picture, [(0, 0), (1, 1), (1, 1)], mode="edge")
    across, down = padded[:, 1:-1, 2:] - padded[:, 1:-1, :-2], padded[:, 2:, 1:-1] - padded[:, :-2, 1:-1]
    return blurred(np.sqrt(across * across + down * down).sum(axis=0) / 6) + np.float32(_LEAST_STEEPNESS)


def movement(differs: np.ndarray, noise: Any, steep: np.ndarray) -> np.ndarray:
    """From 0 where the picture stands still to 1 where it has surely moved. Faint edges count as much as strong."""
    shift = (differs - _NOISE_MARGIN * noise) / steep
    return np.clip((shift - _STIRRED) / (_MOVED - _STIRRED), 0, 1).astype(np.float32)


def mean_over(values: np.ndarray, weights: np.ndarray) -> Any:
    return (values * weights).sum() / (weights.sum() + 1e-6)


def edge_of(share: np.ndarray) -> np.ndarray:
    """Weights that are highest along the edge of a blurred mask."""
    return share * (1 - share)


def ageing(moved: np.ndarray, share: np.ndarray) -> Any:
    """What one frame adds to the staleness of an answer with this blurred mask. At 1, a new answer is due."""
    # A background that passes behind a head changes its edge too. A head that changes its shape changes inside.
    at_edge, within = mean_over(moved, edge_of(share)), mean_over(moved, share * share * share)
    just_inside = mean_over(moved * moved, edge_of(share) * (share > _JUST_INSIDE))
    return 1 / _LONGEST_REST + at_edge * (_PER_EDGE + _PER_EDGE_AND_INSIDE * within) + _PER_INTRUSION * just_inside


def on_head(moved: np.ndarray, share: np.ndarray) -> np.ndarray:
    """The movement of the head near each place. Only far from it does the background's count."""
    weights = share * share + np.float32(0.002)
    return blurred(moved * weights) / blurred(weights)


def weights_after(weights: np.ndarray, moved: np.ndarray, travel: Any, *, blurs: bool = False) -> np.ndarray:
    """For how many answers each place stands, once a new one is added. The new one's share is 1 over that.

    `travel` is how far the head has gone since the last answer, in cells. An answer that `blurs` as it is moved, as a
    matte does, then counts for nothing.
    """
    least = 0 if blurs else _TRAVELLING_WEIGHT
    most = least + (_MOST_WEIGHT - least) * np.exp(-travel / _SHORT_WAY)
    return (np.minimum(weights, most) * (1 - moved) * (1 - moved) + 1).astype(np.float32)


def steadied(held: np.ndarray, new: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return held + (new - held) / weights
