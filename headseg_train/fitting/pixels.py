"""What the last layer sees of a photo's labelled pixels."""

from dataclasses import dataclass

import cv2
import numpy as np

from headseg_runtime.image import geometry
from headseg_runtime.image.pyramid import Pyramid
from headseg_runtime.network.crop import Crop
from headseg_runtime.network.head_network import LOGITS_TO_CROP, HeadNetwork
from headseg_runtime.parts import Part

from ..metrics import iou
from ..samples.portrait import Portrait

# A row of the layer has some 170 weights, which more photos or pixels than this do not improve.
MOST_PHOTOS = 120
_PIXELS = 60_000


@dataclass(frozen=True)
class Pixels:
    """A random draw from one photo."""

    inputs: np.ndarray
    """(pixels, a row's length): the features, the prior's logit, and 1."""
    is_head: np.ndarray
    parts: np.ndarray
    """0 where the annotation names no part."""

    def parts_by(self, layer: np.ndarray) -> np.ndarray:
        return (self.inputs @ layer[1:].T).argmax(axis=1) + Part.face

    def kept_by(self, layer: np.ndarray, without: frozenset[Part]) -> np.ndarray:
        """False for the pixels that fall to a part that is left out."""
        return ~np.isin(self.parts_by(layer), list(without)) if without else np.ones_like(self.is_head)

    def iou_of(self, layer: np.ndarray, without: frozenset[Part]) -> float:
        return iou((self.inputs @ layer[0] > 0) & self.kept_by(layer, without), self.is_head)


def draw_pixels(portrait: Portrait, network: HeadNetwork, photos: int) -> Pixels:
    """One photo's share of the pixels, if there are this many `photos`."""
    crop = Crop(Pyramid(portrait.rgb), portrait.frame, network.settings.span, network.settings.pixels)
    prior_logits, to_portrait = (
        network.prior_logits(crop.to_face, network.settings.pixels),
        crop.to_photo @ LOGITS_TO_CROP,
    )
    size = (len(prior_logits), len(prior_logits))
    head, known = cv2.split(geometry.warp(portrait.labels, to_portrait, size, outside=0))
    usable = np.flatnonzero(known > 250)
    chosen = np.random.default_rng(0).choice(usable, min(_PIXELS // photos, len(usable)), replace=False)
    features = (cv2.resize(plane, size) for output in network.net(crop.planes) for plane in output)
    planes = [*features, prior_logits, np.ones_like(prior_logits)]
    return Pixels(
        inputs=np.stack([plane.ravel()[chosen] for plane in planes], axis=1),
        is_head=head.ravel()[chosen] > 127,
        parts=geometry.warp(portrait.parts, to_portrait, size, outside=0, blend=False).ravel()[chosen],
    )
