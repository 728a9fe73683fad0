"""Steadies what is made only when it is asked for: a head's matte, and its body.

Each is held with the picture that it was made from, and serves only while a frame still shows that picture. So the
heads of a clip may be used in any order, and some not at all.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..image import geometry
from ..image.frame import Frame
from ..image.masks import blurred
from ..image.patch import Box, Patch, box_around, warp_into, window
from ..image.photo import Photo
from ..image.pyramid import Pyramid
from ..matting.matte import within_opacity
from . import steadying
from .following import Followed
from .motion import smoothly, travel

# In units. It is that of the follower's glimpses, whose measure of the noise then holds here too.
_CELL = 0.146
# In units around a mask: further than its loose hair reaches.
_ROOM = 0.6
# A held matte is made again if the mask has gained or lost this much of one cell, as when a hole opens.
_RESHAPED = 0.55
# A cell of which the mask has gained or lost the first share begins to let go of its matte, and at the second it has.
_LETTING_GO = (0.15, 0.4)
# A matte takes four times as long as a look of the head network, and so waits for more change.
_PATIENCE = 1.5
# A blend in bytes never quite arrives, which would leave a haze.
_ARRIVED = np.interp(np.arange(256), (0, 3, 4, 251, 252, 255), (0, 0, 4, 251, 255, 255)).astype(np.uint8)
# From this alpha on, a pixel takes its colour from the frame in hand.
_OWN_COLOR = 240


@dataclass(frozen=True)
class _Layer:
    """Values on a grid that is placed in a frame."""

    values: np.ndarray
    to_photo: np.ndarray

    def on(self, other: _Layer, motion: np.ndarray) -> np.ndarray:
        to_own = geometry.inverse(motion @ self.to_photo) @ other.to_photo
        return geometry.warp(self.values, to_own, other.values.shape[1::-1])


@dataclass(frozen=True)
class _Memory:
    result: _Layer
    share: _Layer
    """The mask, on the cells of `picture` and `weights`."""
    picture: np.ndarray
    steepness: np.ndarray
    weights: np.ndarray
    pose: np.ndarray
    staleness: float = 0


class Held:
    """For one track."""

    def __init__(self) -> None:
        self._memories: dict[Hashable, _Memory] = {}

    def matte(
        self, head: Followed, photo: Photo, frame: Frame, kind: Hashable, mask: Patch, make: Callable[[], np.ndarray]
    ) -> np.ndarray:
        """What `make` gives, steadied. Each `kind` of cutout, such as that without a neck, is held apart."""
        box, fresh = box_around(np.reshape(mask.tight_box, (2, 2)), photo.size, _ROOM * frame.unit), []

        def weighted() -> tuple[_Layer, Patch]:
            fresh.append(make())
            # Weighted by alpha, or the black under clear pixels would darken the edge as it moves.
            return _Layer(cv2.cvtColor(fresh[0][window(box)], cv2.COLOR_RGBA2mRGBA), geometry.scaling(1, box[:2])), mask

        is_first = kind not in self._memories
        matte = self._steady(kind, head, photo, frame, weighted, mask)
        return fresh[0] if is_first else _cutout(matte, photo, box)

    def body(
        self, head: Followed, photo: Photo, frame: Frame, make: Callable[[], tuple[np.ndarray, np.ndarray, Patch]]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Its logits and their map to the photo. `make` gives those and their mask."""

        def layer() -> tuple[_Layer, Patch]:
            logits, to_photo, mask = make()
            return _Layer(logits, to_photo), mask

        body = self._steady("body", head, photo, frame, layer)
        return body.values, body.to_photo

    def _steady(
        self,
        kind: Hashable,
        head: Followed,
        photo: Photo,
        frame: Frame,
        make: Callable[[], tuple[_Layer, Patch]],
        mask: Patch | None = None,
    ) -> _Layer:
        """`mask` is that of the result, if it is known beforehand."""
        before = self._memories.get(kind)
        if before:
            motion, moved = _movement(before, head, photo)
            share = blurred(before.share.values)
            staleness = before.staleness + steadying.ageing(moved, share) / _PATIENCE
            if mask:
                reshaped = np.abs(_share_of(mask, motion @ before.share.to_photo, moved.shape) - before.share.values)
                staleness += reshaped.max() > _RESHAPED
                moved = np.maximum(moved, np.interp(blurred(reshaped) * 2, _LETTING_GO, (0, 1)).astype(np.float32))
            if staleness < 1:
                self._memories[kind] = replace(before, staleness=staleness)
                return _Layer(before.result.values, motion @ before.result.to_photo)

        result, mask = make()
        cell, (left, top, right, bottom) = _CELL * frame.unit, mask.tight_box
        to_photo = geometry.scaling(cell, np.subtract((left, top), _ROOM * frame.unit))
        shape = tuple(int(side / cell + 2 * _ROOM / _CELL) + 1 for side in (bottom - top, right - left))
        cells, weights = _Layer(_share_of(mask, to_photo, shape), to_photo), np.ones(shape, np.float32)
        if before:
            moved, weights, share = (
                _Layer(plane, before.share.to_photo).on(cells, motion)
                for plane in (moved, before.weights, before.share.values)
            )
            moved, way = steadying.on_head(moved, np.maximum(share, cells.values)), travel(to_photo, motion @ to_photo)
            weights = steadying.weights_after(weights, moved, way, blurs=result.values.ndim > 2)
            new_share = _Layer(1 / weights, to_photo).on(result, np.eye(3))
            blend = cv2.blendLinear(before.result.on(result, motion), result.values, 1 - new_share, new_share)
            result = _Layer(blend, result.to_photo)
        picture = smoothly(photo, to_photo, shape[::-1])
        self._memories[kind] = _Memory(result, cells, picture, steadying.steepness(picture), weights, head.pose)
        return result


def _movement(before: _Memory, head: Followed, photo: Photo) -> tuple[np.ndarray, np.ndarray]:
    """The head's motion since then, or none if that fits better, as under a nod; and what has moved besides."""
    edge, tried = steadying.edge_of(blurred(before.share.values)), []
    for motion in (head.pose @ geometry.inverse(before.pose), np.eye(3)):
        picture = smoothly(photo, motion @ before.share.to_photo, edge.shape[::-1])
        differs = steadying.difference(before.picture, picture)
        tried.append((steadying.mean_over(differs, edge + before.share.values / 4), motion, differs))
    _, motion, differs = min(tried, key=lambda trial: trial[0])
    return motion, steadying.movement(differs, head.noise, before.steepness)


def _share_of(mask: Patch, to_photo: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    to_mask = geometry.inverse(mask.to_picture) @ to_photo
    return Pyramid(mask.values * np.uint8(255)).warp(to_mask, (shape[1], shape[0]), outside=0) / np.float32(255)


def _cutout(weighted: _Layer, photo: Photo, box: Box) -> np.ndarray:
    inside = cv2.cvtColor(warp_into(box, weighted.values, weighted.to_photo), cv2.COLOR_mRGBA2RGBA)
    alpha = cv2.LUT(cv2.extractChannel(inside, 3), _ARRIVED)
    colors = cv2.cvtColor(photo.colors[window(box)], cv2.COLOR_RGB2RGBA)
    cv2.copyTo(colors, cv2.inRange(alpha, _OWN_COLOR, 255), inside)
    rgba = np.zeros((photo.size[1], photo.size[0], 4), np.uint8)
    rgba[window(box)] = cv2.copyTo(cv2.insertChannel(alpha, inside, 3), alpha)
    return within_opacity(rgba, photo, box)
