"""Finds where a head has moved, by aligning a small picture of it with the next frame. All of it is portable.

The method is the inverse compositional alignment of Baker and Matthews (2004), for a shift, a turn and a scale.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ..image import geometry
from ..image.masks import blurred
from ..image.pyramid import Pyramid
from ..support.portable import either, fold

# A glimpse has this many cells a side. In the head network's usual crop, a unit then has seven.
SIDE = 48
_HALF = geometry.scaling(0.5)
_AROUND_HEAD = geometry.corners(SIDE, SIDE) / 2 + SIDE / 4
_ROUNDS = 5
# In cells. A smaller step ends the rounds.
_ARRIVED = 0.04
# Keeps a head with hardly any texture in its place. It is far below the squared slopes that any face sums to.
_DAMPING = 0.02 * np.eye(4)
# Below this correlation the fine alignment may have missed, and a coarse one goes first.
_WELL_ALIGNED = 0.9


class Template(NamedTuple):
    """A head's picture, made ready to be found again. Its pixels are in one row."""

    grey: np.ndarray
    weights: np.ndarray
    solver: np.ndarray
    """(4, pixels): takes the change of the picture to that of its x axis and of its middle."""


class Match(NamedTuple):
    to_photo: np.ndarray
    """The place of a glimpse in which the head lies as in the template."""
    picture: np.ndarray
    """That glimpse, but for the last small step."""
    likeness: Any
    """How alike the two are, up to 1."""


def glimpse(photo: Pyramid, to_photo: np.ndarray, side: int = SIDE) -> np.ndarray:
    """The colour planes of the square whose `SIDE` cells `to_photo` places."""
    return smoothly(photo, to_photo @ geometry.scaling(SIDE / side), (side, side))


def smoothly(photo: Pyramid, to_photo: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """Colour planes of which each pixel is the mean of four. A plain warp would change with its pixels' phase."""
    width, height = size
    return geometry.resized(photo.color_planes(to_photo @ _HALF, (2 * width, 2 * height)), (width, height))


def template_of(planes: np.ndarray, share: np.ndarray) -> Template:
    """`share` says from 0 to 1 how much of each pixel is head."""
    side, grey = planes.shape[-1], _grey(planes)
    padded, (x, y) = np.pad(grey, 1, mode="edge"), _places(side)
    across, down = (padded[1:-1, 2:] - padded[1:-1, :-2]) / 2, (padded[2:, 1:-1] - padded[:-2, 1:-1]) / 2
    slopes = np.stack([across * x + down * y, down * x - across * y, across, down]).reshape(4, -1)
    # Cubed, so that the rim, where the background shows through, has little say.
    weights = (share * share * share).reshape(-1) + np.float32(1e-6)
    # Without their means, the slopes ignore a change of brightness.
    slopes = slopes - (slopes @ weights / weights.sum())[:, None]
    weighted = slopes * weights
    return Template(grey.reshape(-1), weights / weights.sum(), _inverse(weighted @ slopes.T + _DAMPING) @ weighted)


def aligned(photo: Pyramid, before: np.ndarray, speed: np.ndarray, fine: Template, rough: Template) -> Match:
    """Given the place of the glimpse in the frame before, and the head's speed then."""

    def from_afar(best: Match, share: Any) -> tuple[Match, Any]:
        near = _descended(photo, geometry.scaling(1, share * speed) @ before, rough, SIDE // 2)
        found = _descended(photo, near.to_photo, fine, SIDE)
        best = either(found.likeness > best.likeness, lambda: found, lambda: best)
        return best, best.likeness > _WELL_ALIGNED

    first = _descended(photo, geometry.scaling(1, speed) @ before, fine, SIDE)
    # The head may have gone on, or stopped.
    return either(first.likeness > _WELL_ALIGNED, lambda: first, lambda: fold(from_afar, (1.0, 0.0), first))


def travel(before: np.ndarray, after: np.ndarray) -> Any:
    """How far a head moves, in cells, when its glimpse goes from one place to another."""
    return np.abs(geometry.transform(geometry.inverse(before) @ after, _AROUND_HEAD) - _AROUND_HEAD).max()


def _descended(photo: Pyramid, guess: np.ndarray, template: Template, side: int) -> Match:
    from_middle, to_middle = _around_middle(side)

    def descend(state: tuple[np.ndarray, ...], _: Any) -> tuple[tuple[np.ndarray, ...], Any]:
        picture = glimpse(photo, state[0], side)
        grey = _grey(picture).reshape(-1)
        # No step is longer than the slopes can be trusted for.
        step = np.clip(template.solver @ (grey - template.grey), -2, 2)
        moved = geometry.similarity(step[:2] / (side / 4) + np.array([1, 0]), step[2:])
        to_photo = state[0] @ from_middle @ geometry.inverse(moved) @ to_middle
        return (to_photo, picture, grey), np.abs(step).max() < _ARRIVED

    to_photo, picture, grey = fold(
        descend, range(_ROUNDS), (guess, np.zeros((3, side, side), np.float32), template.grey)
    )
    return Match(to_photo, picture, _correlation(grey, template.grey, template.weights))


@cache
def _around_middle(side: int) -> tuple[np.ndarray, np.ndarray]:
    """The map from pixels, counted from the middle, to the glimpse's cells, and its inverse."""
    from_middle = geometry.scaling(SIDE / side, (SIDE / 2, SIDE / 2))
    return from_middle, geometry.inverse(from_middle)


def _correlation(one: np.ndarray, other: np.ndarray, weights: np.ndarray) -> Any:
    """It is less than Pearson's where one picture is flatter, as a wall is that has a face's shading."""
    one, other = one - (one * weights).sum(), other - (other * weights).sum()
    return 2 * (one * other * weights).sum() / (((one * one + other * other) * weights).sum() + 1e-6)


def _grey(planes: np.ndarray) -> np.ndarray:
    return blurred(planes[0] + planes[1] + planes[2])


@cache
def _places(side: int) -> np.ndarray:
    """From the middle, in quarters of the side: about a head's radius, so that all four steps are in pixels."""
    return geometry.pixel_centres(geometry.scaling(4 / side, (-2, -2)), (side, side))


def _inverse(matrix: np.ndarray) -> np.ndarray:
    """Of a positive definite 4 x 4 matrix, by Gauss and Jordan, since a graph has no solver."""
    rows = np.concatenate([matrix, np.eye(4)], axis=1)
    for number, is_pivot in enumerate(np.eye(4)):
        rows = rows - (rows[:, number] - is_pivot)[:, None] * (rows[number] / rows[number, number])
    return rows[:, 4:].astype(np.float32)
