"""What the network knows about the body below one head."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..bust import REACH, way_out
from ..image import geometry
from ..image.frame import Frame
from ..image.masks import grown, shrunk
from ..image.pyramid import Pyramid
from ..support.portable import count_to, fold
from .claims import chance_at, claim_of
from .crop import WIDENINGS, Crop, crop_to_face, photo_coverage
from .head_network import LOGITS_TO_CROP, HeadNetwork
from .looking import HeadLogits
from .tidying import tidied

# In cells. A closer view takes over from a wider one across this band, since it knows least at its rim.
_HANDOVER = 8
# In units. What is nowhere twice this thick is no body, but a rim on which the rows of head and person disagree.
_THINNEST = 0.12
_SURELY = np.float32(4)


class NetworkBody:
    def __init__(self, photo: Pyramid, frame: Frame, network: HeadNetwork, head: HeadLogits) -> None:
        self._logits, self._to_photo = body_logits(photo, frame, network, head)
        self.claim = claim_of(self._logits, self._to_photo, photo.size)

    def probability(self, points: np.ndarray) -> np.ndarray:
        return chance_at(points, self._logits, self._to_photo)


def body_logits(photo: Pyramid, frame: Frame, network: HeadNetwork, head: HeadLogits) -> tuple[np.ndarray, np.ndarray]:
    """On a square of cells; and their map to the photo."""
    of_person, to_face = _person_logits(photo, frame, network)
    size, to_photo = of_person.shape, frame.to_photo @ to_face
    of_head = geometry.warp(head.of_head, geometry.inverse(head.to_photo) @ to_photo, size, outside=-float(_SURELY))
    beyond = way_out(to_face, size, frame) - 1
    # So steep that the oval overrules only the cells next to it, and yet is smooth between them.
    of_person = np.minimum(np.maximum(of_person, of_head), -beyond * size[0])
    of_person = tidied(of_person, photo_coverage(to_photo, photo.size, size[0]), to_face)
    depth = np.maximum(np.rint(_THINNEST / geometry.scale_of(to_face)), 1)
    # It runs on into the head, so that no seam opens between the two.
    is_near = grown(shrunk((of_person > 0) & (of_head <= 0), depth), 2 * depth + 1)
    return np.where(is_near, of_person, np.minimum(of_person, -_SURELY)).astype(np.float32), to_photo


def spans_of(network: HeadNetwork) -> np.ndarray:
    """Those of the views of a body, in units, from the closest to the widest."""
    *closer, widest = (network.settings.span * widening for widening in WIDENINGS)
    return np.array([*closer, max(widest, 2 * max(REACH))])


def _person_logits(photo: Pyramid, frame: Frame, network: HeadNetwork) -> tuple[np.ndarray, np.ndarray]:
    """Each place as the closest view that holds it sees it, on a square of cells; and their map to the face frame."""
    assert network.person_row is not None
    network, pixels = replace(network, last_layer=network.person_row[None]), network.settings.pixels
    corners, spans = geometry.transform(frame.from_photo, geometry.corners(*photo.size)), spans_of(network)
    maps = np.stack([crop_to_face(corners, frame.centre, span, pixels) for span in spans])
    side = np.rint(pixels / 2 * geometry.scale_of(maps[-1]) / geometry.scale_of(maps[0]))
    to_face, size = maps[-1] @ geometry.scaling(pixels / side), (side, side)

    def add_view(merged: np.ndarray, view: np.ndarray) -> tuple[np.ndarray, bool]:
        span, is_widest = view
        crop = Crop(photo, frame, span, pixels)

        def add_opinion(mean: np.ndarray, mirror: Any) -> tuple[np.ndarray, bool]:
            return mean + network.logits(crop.planes, crop.to_face, in_mirror=mirror > 0)[0] / 2, False

        opinion = fold(add_opinion, range(2), np.zeros((1, 1), np.float32)).astype(np.float32)
        to_view = geometry.inverse(crop.to_face @ LOGITS_TO_CROP) @ to_face
        trust = np.maximum(geometry.warp(_trust(pixels // 2), to_view, size, outside=0), is_widest.astype(np.float32))
        return merged + trust * (geometry.warp(opinion, to_view, size) - merged), False

    # Crops shrink to the photo, so the wider ones of a tight portrait show nothing new.
    is_new = np.concatenate([np.array([True]), (np.abs(maps[1:] - maps[:-1]) > 1e-5).any(axis=(1, 2))])
    distinct = (spans * is_new)[is_new][::-1]
    views = np.stack([distinct, count_to(distinct.shape[0]) < 1], axis=1)
    return fold(add_view, views, np.zeros((1, 1), np.float32)), to_face


def _trust(side: int) -> np.ndarray:
    depth = np.minimum(np.arange(side), np.arange(side)[::-1]).astype(np.float32)
    return np.minimum(np.minimum(depth[:, None], depth) / _HANDOVER, 1)
