"""Chooses where in the photo a result lies: its crop, scale and turn. None of them cuts the face, the hair or a hat."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..image import geometry
from ..image.frame import Frame
from ..image.masks import hull_of
from ..image.patch import Patch, corners_around, windowed
from ..image.pixels import alpha_plane
from ..support.portable import array, either
from . import framing
from .cuts import OUTWARDS, cuts_of, points_of
from .options import Plan
from .subject import Subject

# In units. Nine heads in ten reach from less than 2.5 above the eyes to about 2.9 below them.
_HEIGHT, _MIDDLE_Y = 5.4, 0.2
# Of a usual head with its hair. In a narrower picture than this, the width sets the scale.
_WIDTH_PER_HEIGHT = 0.75
# A head that is too large for the usual place keeps this share of its margin. More would move many heads.
_LEAST_MARGIN = 0.1
# In units: further than the matte lets loose hair reach beyond the mask.
_LOOSE_HAIR = 0.5
# Between these frontalities, the line through the eyes takes over from the frame's roll. In profile it is noise.
_EYES_TELL_ROLL = (0.4, 0.7)
# The steps in which an oval moves towards a head until that fits. Each is far less than the eye notices.
_SHIFTS = np.linspace(0, 1, 65)[:, None]
# So many that a head bulges by less than a hundredth between its outermost points in them.
_DIRECTIONS = np.array([[np.cos(turn), np.sin(turn)] for turn in np.arange(24) * np.pi / 12]).T
# In units below the eyes. A face that seems to end elsewhere is hidden, cut off, or has a long beard.
_CHIN_RANGE = (1.4, 2.4)
_FAR = 1e9

# A result's map to the photo, and its size.
type Place = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Placer:
    subject: Subject
    plan: Plan

    def chosen(self) -> Place:
        plan, is_sized = self.plan, self.plan.width > 0

        def unframed() -> Place:
            is_cropped = (plan.crop > 0) | self._is_round
            return either(is_sized, self._sized, lambda: either(is_cropped, self._cropped, self._in_photo))

        return either((is_sized | self._is_round) & self.subject.has_shoulders, self._framed, unframed)

    def _in_photo(self) -> Place:
        """At the photo's size, and turned about the eyes if it is to be level."""
        subject, size = self.subject, array(self.subject.photo.size)

        def turned() -> Place:
            origin = subject.frame.origin
            middle = geometry.transform(self._turn.T, origin) + size / 2 - origin
            extent = either(subject.has_shoulders, lambda: self._hull(subject.neckless), self._extent)
            return self._holding(extent, size, middle, 1, clearance=0)

        return either(self.plan.level > 0, turned, lambda: (np.eye(3), size))

    def _cropped(self) -> Place:
        """At the photo's scale."""
        subject, plan = self.subject, self.plan
        points = either((plan.level > 0) | self._is_round, self._extent, lambda: array(subject.box).reshape(2, 2))
        box = points.min(axis=0), points.max(axis=0)
        room = np.rint(plan.margin * (box[1] - box[0]).max()) + plan.border

        def around_circle() -> tuple[np.ndarray, np.ndarray]:
            middle = geometry.middle_of(points)
            radius = geometry.length(points - middle).max()
            low = np.floor(middle - radius) - 1
            return low, low + 2 * np.ceil(radius + 2)

        low, high = either(self._is_round, around_circle, lambda: box)
        roomy = low - room, high + room
        low, high = either(subject.has_shoulders, lambda: self._short_of_cuts(*roomy), lambda: roomy)
        # Less a trifle, or rounding could add a pixel.
        return self._turn @ geometry.scaling(1, low), np.maximum(np.ceil(high - low - 1e-3), 1)

    def _framed(self) -> Place:
        """Head and shoulders. Without a size, it is a square at the photo's scale."""
        plan, frame = self.plan, self.subject.frame
        side = np.ceil(framing.HEIGHT * (1 + 2 * plan.margin) * frame.unit) + 2 * plan.border
        size = np.where(plan.width > 0, array((plan.width, plan.height)), side)
        framer = self._framer(size)
        choice = either(plan.usual_head > 0, lambda: framer.badge(plan.badge), lambda: framer.sized(plan.margin))
        view = framer.best(choice)
        step = view.height * frame.unit / size[1]
        middle = geometry.transform(self._turn.T, frame.origin) + view.middle * frame.unit
        return self._turn @ geometry.scaling(step, middle - size / 2 * step), size

    def _sized(self) -> Place:
        """With one scale and eye height for all the heads that fit them."""
        plan, frame = self.plan, self.subject.frame
        size, to_upright = array((plan.width, plan.height)), self._turn.T @ frame.to_photo
        # The eyes lie at one height whatever the tilt.
        offset = array((frame.centre * to_upright[0, 0], _MIDDLE_Y * frame.unit * _side_of(to_upright[1, 1])))
        middle = to_upright[:2, 2] + offset
        step = _HEIGHT * (1 + 2 * plan.margin) * frame.unit / np.minimum(size[1], size[0] / _WIDTH_PER_HEIGHT)
        # A bare neck may run out below, or half of all portraits would be moved for it. A sticker needs it whole.
        lowest = either(
            plan.border > 0,
            lambda: _FAR,
            lambda: self._hull(self.subject.neckless)[:, 1].max() + _LOOSE_HAIR * frame.unit,
        )
        extent = np.minimum(self._extent(), array((_FAR, lowest)))
        return self._holding(extent, size, middle, step, _LEAST_MARGIN * plan.margin * _HEIGHT * frame.unit / step)

    @property
    def _is_round(self) -> Any:
        return self.plan.round > 0

    @property
    def _turn(self) -> np.ndarray:
        """Takes the upright picture's points to the photo."""
        direction = np.where(self.plan.level > 0, _level_direction(self.subject.frame), np.array([1, 0]))
        return geometry.similarity(direction, (0, 0))

    def _framer(self, size: np.ndarray) -> framing.Framer:
        subject, frame, turn = self.subject, self.subject.frame, self._turn
        to_upright = turn.T @ frame.to_photo
        eyes = to_upright[:2, 2]
        down = (turn.T @ geometry.similarity(_level_direction(frame), (0, 0)))[:2, 1]
        head, face = ((self._hull(mask) - eyes) / frame.unit for mask in (subject.neckless, subject.face))
        chin = np.clip((face @ down).max(), *_CHIN_RANGE)
        # Long hair runs out of the picture with the shoulders that it lies on.
        head = np.concatenate([head[head @ down < chin], face[face @ down < chin], (chin * down)[None]])
        cuts = (points_of(cuts_of(subject)) @ turn[:2, :2] - eyes) / frame.unit
        centre = frame.centre * to_upright[0, 0] / frame.unit
        return framing.Framer(_outermost(head), chin * down, centre, cuts, size, self._is_round, self.plan.border)

    def _short_of_cuts(self, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The corners of a crop, moved in to where the photo's edge cuts the person, but never into the head."""
        head, cuts, turn = self._hull(self.subject.neckless), cuts_of(self.subject), self._turn[:2, :2]
        points, outwards = points_of(cuts) @ turn, cuts[:, OUTWARDS] @ turn
        # Each cut bounds the one side that it faces most.
        facing = outwards * (np.abs(outwards) >= np.abs(outwards[:, ::-1]))
        lows = np.where(facing < 0, np.minimum(points.max(axis=1), head.min(axis=0)), low)
        highs = np.where(facing > 0, np.maximum(points.min(axis=1), head.max(axis=0)), high)
        return np.concatenate([lows, low[None]]).max(axis=0), np.concatenate([highs, high[None]]).min(axis=0)

    def _extent(self) -> np.ndarray:
        """Upright points around the mask and all its loose hair."""
        subject, reach = self.subject, _LOOSE_HAIR * self.subject.frame.unit + 2
        low, high = corners_around(array(subject.box).reshape(2, 2), subject.photo.size, reach)
        return self._around(alpha_plane(windowed(subject.rgba, low, high)) > 0, geometry.scaling(1, low))

    def _hull(self, mask: Patch) -> np.ndarray:
        return self._around(mask.values, mask.to_picture)

    def _around(self, mask: np.ndarray, to_photo: np.ndarray) -> np.ndarray:
        """Upright points. The eyes stand in for a mask that is empty."""
        pixels = hull_of(mask)
        eyes = geometry.transform(geometry.inverse(to_photo), self.subject.frame.origin)
        pixels = np.concatenate([pixels, eyes[None][array([pixels.shape[0]]) < 1]])
        return geometry.transform(self._turn.T @ to_photo, (pixels[:, None] + geometry.corners(1, 1)).reshape(-1, 2))

    def _holding(self, extent: np.ndarray, size: np.ndarray, middle: np.ndarray, step: Any, clearance: Any) -> Place:
        """Moved from this middle as little as the head needs, and widened only if moving is not enough."""
        half = size / 2
        # Two more pixels, into which scaling spreads the edge. A border that would fill the picture gives way.
        inner = np.maximum(half - (clearance + self.plan.border + 2), half / 4)
        points = (extent - middle) / (inner * step)
        shift, widening = either(self._is_round, lambda: _oval_around(points), lambda: _square_around(points))
        corner = middle + (shift * inner - half * widening) * step
        return self._turn @ geometry.scaling(step * widening, corner), size


def _side_of(number: Any) -> Any:
    return np.where(number < 0, -1.0, 1.0)


def _level_direction(frame: Frame) -> np.ndarray:
    axis, across = frame.to_photo[:2, 0] / frame.unit, frame.eyes[1] - frame.eyes[0]
    apart, (noise, sure) = geometry.length(across), _EYES_TELL_ROLL
    trust = np.clip((apart / frame.unit - noise) / (sure - noise), 0, 1)
    direction = (1 - trust) * axis + trust * across / apart * _side_of(across @ axis)
    return direction / geometry.length(direction)


def _outermost(points: np.ndarray) -> np.ndarray:
    """A few that stand for all, since each is tried in thousands of places."""
    return points[(points @ _DIRECTIONS).argmax(axis=0)]


def _square_around(points: np.ndarray) -> tuple[np.ndarray, Any]:
    """The middle nearest to (0, 0), and half the side, which is at least 1."""
    low, high = points.min(axis=0), points.max(axis=0)
    reach = np.maximum((high - low).max() / 2, 1)
    return np.minimum(np.maximum(high - reach, 0), low + reach), reach


def _oval_around(points: np.ndarray) -> tuple[np.ndarray, Any]:
    """A middle near (0, 0), and the radius, which is at least 1."""
    middles = _SHIFTS * geometry.middle_of(points)
    radii = np.maximum(geometry.length(points - middles[:, None]).max(axis=1), 1)
    return middles[(-radii).argmax()], radii.min()
