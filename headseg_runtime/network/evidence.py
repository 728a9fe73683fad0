"""The network's evidence that a pixel is head, and that evidence's own contour."""

import cv2
import numpy as np

from ..errors import NoFaceError
from ..image import geometry
from ..image.pyramid import Pyramid
from ..support.odds import sigmoid
from .crop import Crop
from .head_network import LOGITS_TO_CROP, HeadNetwork

# The crop widens by these factors in turn for as long as it cuts through the head.
_WIDENINGS = (1.0, 1.5, 2.1)
# Above this doubt, the mirror image is looked at too. Below it, that gains nothing for its time.
_SECOND_LOOK = 0.03
_NOSE = np.array([0.0, 0.5])


class NetworkEvidence:
    def __init__(self, photo: Pyramid, eyes: np.ndarray, network: HeadNetwork) -> None:
        pixels = network.settings.pixels
        for widening in _WIDENINGS:
            crop = Crop(photo, eyes, network.settings.span * widening, pixels)
            self._logits = network.logits(crop, network.features(crop))
            if _doubt(self._logits, crop) > _SECOND_LOOK:
                self._logits = (self._logits + network.logits(crop, network.mirrored_features(crop))) / 2
            contour = _head_contour(cv2.resize(self._logits, (pixels, pixels)), crop)
            self.rough_outline = geometry.transform(crop.to_photo, contour)
            if not _is_cut_by_crop(contour, crop, photo.size):
                break
        self._from_photo = geometry.inverse(crop.to_photo @ LOGITS_TO_CROP)

    def probability(self, points: np.ndarray, lab: np.ndarray) -> np.ndarray:
        return sigmoid(geometry.sample(self._logits, geometry.transform(self._from_photo, points)))


def _doubt(logits: np.ndarray, crop: Crop) -> float:
    """The area that the network expects to get wrong, over the head's."""
    chance = sigmoid(logits) * crop.covered[::2, ::2]
    return float(np.minimum(chance, 1 - chance).sum() / max(chance.sum(), 1))


def _head_contour(logits: np.ndarray, crop: Crop) -> np.ndarray:
    """Around the region that holds the nose, or lies nearest to it; clockwise on screen."""
    # The margin keeps the contour beyond the photo's edge where the head reaches that edge.
    is_head = cv2.dilate(crop.covered, np.ones((5, 5), np.uint8)) * (logits > 0)
    contours, _ = cv2.findContours(is_head, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    cell = geometry.scale_of(crop.to_face)
    regions = [contour for contour in contours if cv2.contourArea(contour) * cell**2 > 0.5]
    if not regions:
        raise NoFaceError("the network sees no head at the eyes")
    nose = geometry.transform(geometry.inverse(crop.to_face), _NOSE).tolist()
    nearest = max(regions, key=lambda contour: cv2.pointPolygonTest(contour, nose, True))
    return nearest[::-1, 0] + 0.5


def _is_cut_by_crop(contour: np.ndarray, crop: Crop, photo_size: tuple[int, int]) -> bool:
    pixels = len(crop.covered)
    outwards = (contour > pixels - 1).astype(float) - (contour < 1)
    beyond = (contour + 4 * outwards)[outwards.any(axis=1)]
    return len(beyond) > 0 and bool(geometry.is_inside(geometry.transform(crop.to_photo, beyond), photo_size).any())
