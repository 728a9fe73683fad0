"""A bundle in memory."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..detect.detector import EyeLocator
from ..network.head_network import HeadNetwork
from ..polar.prior_image import PriorImage
from ..polar.shape_model import ShapeModel
from .manifest import Manifest


@dataclass(frozen=True, repr=False, eq=False)
class Bundle:
    manifest: Manifest
    prior: np.ndarray
    """The chance of head in each polar cell."""
    trimap: np.ndarray
    shapes: ShapeModel
    network: HeadNetwork | None
    locator: EyeLocator | None
    card: str = ""
    digest: str = ""
    """The SHA-256 of the file that it was read from."""

    @cached_property
    def face_prior(self) -> PriorImage:
        return PriorImage.from_polar(self.prior, self.manifest.settings.polar)
