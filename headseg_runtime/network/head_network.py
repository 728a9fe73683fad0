"""The head network: ONNX features, and a last layer over them and the prior."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..errors import BundleError
from ..image import geometry
from ..polar.prior_image import PriorImage
from ..settings import NetworkSettings
from ..support.onnx_net import OnnxNet
from .crop import Crop, mirrored

OUTPUTS = ("fine", "coarse", "deep")
# Takes a point of the logits to the crop, which has twice their resolution.
LOGITS_TO_CROP = geometry.scaling(2)


@dataclass(frozen=True)
class HeadNetwork:
    model: bytes
    last_layer: np.ndarray
    """One weight for each feature of each output and for the prior's logit, then the bias."""
    prior: PriorImage
    """The prior that the last layer was fitted with, which need not be the bundle's own."""
    settings: NetworkSettings

    @cached_property
    def _net(self) -> OnnxNet:
        return OnnxNet(self.model, OUTPUTS)

    def features(self, crop: Crop) -> list[np.ndarray]:
        """The features at strides 2, 8 and 16, each (channels, height, width)."""
        return self._net(crop.planes)

    def mirrored_features(self, crop: Crop) -> list[np.ndarray]:
        """Those of the mirror image, turned back: a second opinion on the same pixels."""
        return [planes[..., ::-1].copy() for planes in self._net(mirrored(crop.planes))]

    def prior_logits(self, crop: Crop) -> np.ndarray:
        return self.prior.logits(crop.to_face @ LOGITS_TO_CROP, self.settings.pixels // 2)

    def logits(self, crop: Crop, features: list[np.ndarray]) -> np.ndarray:
        if len(self.last_layer) != sum(map(len, features)) + 2:
            raise BundleError("the bundle's last layer does not fit its network")
        logits = self.last_layer[-2] * self.prior_logits(crop) + self.last_layer[-1]
        first = 0
        for planes in features:
            weights, first = self.last_layer[first : first + len(planes)], first + len(planes)
            logits += cv2.resize(np.einsum("c,chw->hw", weights, planes), logits.shape)
        return logits
