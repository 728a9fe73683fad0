"""Looks at one head with the network, more widely, in the mirror and at other sizes where that helps."""

from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ..detect.faces import WEAK_LOGIT
from ..image import geometry
from ..image.frame import Frame
from ..image.pyramid import Pyramid
from ..support.odds import sigmoid
from ..support.portable import fold
from .crop import WIDENINGS, Crop
from .head_network import LOGITS_TO_CROP, HeadNetwork
from .tidying import rim, tidied

# Above this doubt, the network looks again. Below it, that gains nothing for its time.
_SECOND_LOOK = 0.02
# In units: the places on the inner face at which the network is asked whether this is a person's head.
_ON_FACE = np.array([[(x, y) for x in (-0.4, 0, 0.4) for y in (-0.1, 0.45, 1.0)]])
# The network's logit plus twice the detector's. Ears, chins and animals stay below it; few whole faces do.
_HUMAN_ENOUGH = 13.0


class HeadLogits(NamedTuple):
    """Logits on a square of cells."""

    of_head: np.ndarray
    of_parts: np.ndarray
    to_photo: np.ndarray


def _views_of(network: HeadNetwork) -> np.ndarray:
    """A row for each look that the network may take at a crop: its side in pixels, and 1 if it is in the mirror."""
    settings = network.settings
    return np.array([(settings.pixels + change, n % 2) for n, change in enumerate((0, *settings.further_looks))])


def look_at(
    photo: Pyramid, frame: Frame, network: HeadNetwork, views: np.ndarray | None = None, widenings: Any = WIDENINGS
) -> HeadLogits:
    """A weak face that the network takes for no person's gets no cell of head."""
    rows, may_veto = len(network.last_layer), network.human_row is not None and frame.logit is not None
    if may_veto:
        network = replace(network, last_layer=np.vstack([network.last_layer, network.human_row]))  # type: ignore[list-item]

    pixels = network.settings.pixels
    views = _views_of(network) if views is None else views
    numbered = np.concatenate([np.arange(len(views))[:, None], views], axis=1)

    def look(_: None, widening: float) -> tuple[HeadLogits, Any]:
        crop = Crop(photo, frame, network.settings.span * widening, pixels)
        covered = crop.covered[::2, ::2]

        def add_opinion(mean: np.ndarray, view: np.ndarray) -> tuple[np.ndarray, Any]:
            number, side, in_mirror = view
            planes, to_face = (
                geometry.resized(crop.planes, (side, side)),
                crop.to_face @ geometry.scaling(pixels / side),
            )
            logits = network.logits(planes, to_face, in_mirror=in_mirror > 0)
            mean = mean + (geometry.resized(logits, covered.shape) - mean) / (number + 1).astype(np.float32)
            return mean, doubt_of(mean[0], covered) <= _SECOND_LOOK

        logits = fold(add_opinion, numbered, np.zeros((1, 1, 1), np.float32))
        to_face = crop.to_face @ LOGITS_TO_CROP
        of_head = tidied(logits[0], covered, to_face)
        if may_veto:
            of_head = np.where(_is_vetoed(logits[-1], to_face, frame.logit), -np.abs(of_head), of_head)
        seen = HeadLogits(of_head, logits[1:rows], crop.to_photo @ LOGITS_TO_CROP)
        return seen, ~_is_cut_by_crop(seen, photo.size)

    return fold(look, widenings)


def _is_vetoed(of_human: np.ndarray, to_face: np.ndarray, face_logit: Any) -> Any:
    on_face = geometry.sample(of_human[..., None], geometry.transform(geometry.inverse(to_face), _ON_FACE))
    return (face_logit < WEAK_LOGIT) & (on_face.sum() / _ON_FACE.shape[1] + 2 * face_logit < _HUMAN_ENOUGH)


def doubt_of(logits: np.ndarray, covered: np.ndarray | bool = True) -> Any:
    """The area that the network expects to get wrong, over the head's."""
    chance = sigmoid(logits) * covered
    return np.minimum(chance, 1 - chance).sum() / np.maximum(chance.sum(), 1)


def _is_cut_by_crop(seen: HeadLogits, photo_size: geometry.Size) -> Any:
    cells, beyond = _rim_and_beyond(len(seen.of_head))
    photo_goes_on = geometry.is_inside(geometry.transform(seen.to_photo, beyond), photo_size)
    return ((seen.of_head.reshape(-1)[cells] > 0) & photo_goes_on).any()


@cache
def _rim_and_beyond(side: int) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of the outermost cells, and for each the point two cells further out."""
    centres = np.argwhere(rim(side))[:, ::-1] + 0.5
    return np.flatnonzero(rim(side)), centres + 2 * ((centres > side - 1).astype(float) - (centres < 1))
