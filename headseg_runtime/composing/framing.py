"""Frames head and shoulders, so that the body runs out of the picture before it runs out of the photo.

Lengths are in units, in the upright picture, from the point between the eyes.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..support.portable import array, fold
from .ends import WIDEST_GAP
from .placement import depth_inside
from .presets import Badge

# The picture's, before the margin. With the usual margin, a square reaches 3 units above the eyes and 3.8 below them.
HEIGHT = 5.7
# The eyes' height above the picture's middle.
_EYES_ABOVE_MIDDLE = 0.4
# Of a usual head with its hair. In a narrower picture than this, the width sets the scale.
_WIDTH_PER_HEIGHT = 0.7
# To hide a cut, a sized picture may show as little as this share of its usual height.
_CLOSEST = 0.8
# As shares of the height: the room above a badge's crown, and the least around any head.
_HEADROOM, _CLEARANCE = 0.09, 0.03
# The least that shows below the chin, or the head would seem to sink out of the picture.
_NECK = 0.5
# A badge keeps this far inside its ranges, since the chin, the crown and the eyes may be found a little off.
_HEAD_LEEWAY, _EYE_LEEWAY = 0.03, 0.015
# What is tried, as shares of the picture's sides. A head that is further to one side looks misplaced.
_SIDEWAYS, _UPWARDS, _ZOOMS = np.linspace(-0.06, 0.06, 9), np.linspace(-0.25, 0.25, 51), 12
# What a change costs for its square. A closer view is noticed less than a head that is too low, or off-centre.
_PER_ZOOM, _PER_SHIFT = 0.5, 5.0
# What each unit costs: of a cut's depth in the picture, of missing clearance or neck, and of the head outside it.
_PER_CUT, _PER_CLEARANCE, _PER_LOSS = 0.2, 0.5, 10.0


class View(NamedTuple):
    middle: np.ndarray
    height: Any


class Choice(NamedTuple):
    """The views among which to choose."""

    heights: np.ndarray
    usual: Any
    eyes: np.ndarray
    """Their usual place at each height, as a share of it from the bottom."""
    eye_range: np.ndarray


@dataclass(frozen=True)
class Framer:
    head: np.ndarray
    """Points around the head, down to its chin."""
    chin: np.ndarray
    centre: float
    """The x of the middle of the head."""
    cuts: np.ndarray
    """(cuts, n, 2): the points of each stretch along which the photo's edge cuts the person."""
    size: np.ndarray
    is_round: Any
    border: float

    def sized(self, margin: float) -> Choice:
        sides = self.size / self.size[1]
        usual = HEIGHT * (1 + 2 * margin) / np.minimum(sides[0] / _WIDTH_PER_HEIGHT, 1)
        # A large hat needs a wider view than the usual one. Twice its size holds it in any oval.
        extent = self.head.max(axis=0) - self.head.min(axis=0)
        widest = 2 * (extent / sides).max() / np.maximum(1 - 2 * self._border_share, 0.25)
        wider = np.exp(np.log(np.maximum(widest / usual, 1)) * np.linspace(0, 1, 2 * _ZOOMS)[1:])
        heights = usual * np.concatenate([np.linspace(_CLOSEST, 1, _ZOOMS), wider[wider > 1]])
        return Choice(heights, usual, 0.5 + _EYES_ABOVE_MIDDLE / heights, array((0, 1)))

    def badge(self, badge: Badge) -> Choice:
        crown, chin = self.head[:, 1].min(), self.chin[1]
        least, most = badge.head[0] + _HEAD_LEEWAY, badge.head[1] - _HEAD_LEEWAY
        shares = np.concatenate([least + (most - least) * np.linspace(0, 1, _ZOOMS), array([badge.usual_head])])
        heights, eye_range = (chin - crown) / shares, array((badge.eyes[0] + _EYE_LEEWAY, badge.eyes[1] - _EYE_LEEWAY))
        return Choice(heights, heights[-1], np.clip(1 - _HEADROOM + crown / heights, *eye_range), eye_range)

    def best(self, choice: Choice) -> View:
        sideways, upwards = (grid.ravel() for grid in np.meshgrid(_SIDEWAYS, _UPWARDS))

        def add_best(table: np.ndarray, row: np.ndarray) -> tuple[np.ndarray, bool]:
            height, usual_eyes = row
            half, zoom = self.size / (2 * self.size[1]) * height, np.log(height / choice.usual)
            tried_eyes = np.clip(usual_eyes + upwards, *choice.eye_range)
            middles = np.stack([self.centre + sideways * 2 * half[0], (tried_eyes - 0.5) * height], axis=1)
            cost = _PER_ZOOM * zoom * zoom + _PER_SHIFT * (sideways**2 + upwards**2) + self._faults(middles, half)
            best = np.concatenate([array((cost.min(), height)), middles[(-cost).argmax()]])
            return np.concatenate([table, best[None]]), False

        table = fold(add_best, np.stack([choice.heights, choice.eyes], axis=1), np.empty((0, 4)))
        best = table[(-table[:, 0]).argmax()]
        return View(best[2:], best[1])

    @property
    def _border_share(self) -> float:
        return self.border / self.size[1]

    def _faults(self, middles: np.ndarray, half: np.ndarray) -> np.ndarray:
        def depth(points: np.ndarray) -> np.ndarray:
            return depth_inside(points - middles[:, None], half, is_round=self.is_round)

        def add_shown(shown: np.ndarray, cut: np.ndarray) -> tuple[np.ndarray, bool]:
            # A cut that lies deeper fades out wherever it is, so moving would gain nothing.
            return shown + np.clip(depth(cut).max(axis=1), 0, WIDEST_GAP), False

        height = 2 * half[1]
        room = depth(self.head).min(axis=1) - self._border_share * height
        neck = depth(self.chin[None])[:, 0]
        lacking = np.maximum(_CLEARANCE * height - room, 0) + np.maximum(_NECK - neck, 0)
        shown = fold(add_shown, self.cuts, neck * 0)
        return _PER_CUT * shown + _PER_CLEARANCE * lacking + _PER_LOSS * np.maximum(-room, 0)
