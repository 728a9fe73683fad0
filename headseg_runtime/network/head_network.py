"""The head network: ONNX features, and a last layer over them and the prior."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..image import geometry
from ..parts import Part
from ..polar.prior_image import PriorImage
from ..settings import NetworkSettings
from ..support.onnx_net import OnnxNet
from .crop import Crop, mirrored

OUTPUTS = ("fine", "coarse", "deep")
# Takes a point of the logits to the crop, which has twice their resolution.
LOGITS_TO_CROP = geometry.scaling(2)


def features_net(model: bytes) -> OnnxNet:
    return OnnxNet(model, "network", OUTPUTS)


@dataclass(frozen=True)
class HeadNetwork:
    net: OnnxNet
    last_layer: np.ndarray
    """A row for head and, if it knows parts, one for each. A row weighs each feature and the prior, then has a bias."""
    prior: PriorImage
    """The prior that the last layer was fitted with, which need not be the bundle's own."""
    settings: NetworkSettings
    without: frozenset[Part] = frozenset()
    """The parts that its annotations do not call head."""

    @property
    def knows_parts(self) -> bool:
        return len(self.last_layer) > 1

    def features(self, crop: Crop) -> list[np.ndarray]:
        """The features at strides 2, 8 and 16, each (channels, height, width)."""
        return self.net(crop.planes)

    def prior_logits(self, crop: Crop) -> np.ndarray:
        return self.prior.logits(crop.to_face @ LOGITS_TO_CROP, self.settings.pixels // 2)

    def logits(self, crop: Crop, features: list[np.ndarray]) -> np.ndarray:
        """(rows of the last layer, height, width)."""
        return self.weighed(features, self.prior_logits(crop))

    def weighed(self, features: list[np.ndarray], prior_logits: np.ndarray) -> np.ndarray:
        logits = self.last_layer[:, -2, None, None] * prior_logits + self.last_layer[:, -1, None, None]
        first, size = 0, logits.shape[1:]
        for planes in features:
            weights, first = self.last_layer[:, first : first + len(planes)], first + len(planes)
            weighted = (weights @ planes.reshape(len(planes), -1)).reshape(-1, *planes.shape[1:])
            for total, plane in zip(logits, weighted, strict=True):
                total += plane if plane.shape == size else cv2.resize(plane, size)
        return logits

    def mirrored_logits(self, crop: Crop) -> np.ndarray:
        """Those of the mirror image, turned back: a second opinion on the same pixels."""
        return self.logits(crop, [planes[..., ::-1] for planes in self.net(mirrored(crop.planes))])
