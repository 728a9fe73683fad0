"""What the follower asks of each method: a first look at a head, and a glance at it later."""

from dataclasses import dataclass

import numpy as np

from ..bundle.contents import Bundle
from ..evidence import NEUTRAL
from ..image import geometry
from ..image.frame import Frame
from ..image.photo import Photo
from ..image.pyramid import Pyramid
from ..network.head_network import HeadNetwork
from ..network.looking import HeadLogits, look_at
from . import following
from .following import Followed

# The color method's outline is kept on this many cells a side, which span this many units.
_COLOR_CELLS, _COLOR_SPAN = 192, 8.0


@dataclass(frozen=True)
class NetworkMethod:
    network: HeadNetwork

    def look(self, photo: Pyramid, frame: Frame) -> HeadLogits:
        return look_at(photo, frame, self.network)

    def glance(self, photo: Pyramid, frame: Frame, head: Followed) -> HeadLogits:
        return following.glance(self.network, photo, frame, head)


@dataclass(frozen=True)
class ColorMethod:
    bundle: Bundle

    def look(self, photo: Pyramid, frame: Frame) -> HeadLogits:
        from ..color.evidence import ColorEvidence

        assert isinstance(photo, Photo)
        claim = ColorEvidence(photo, frame, self.bundle.polar, self.bundle.settings).claim
        corner = (frame.centre - _COLOR_SPAN / 2, -_COLOR_SPAN / 2)
        to_photo = frame.to_photo @ geometry.scaling(_COLOR_SPAN / _COLOR_CELLS, corner)
        to_claim = geometry.inverse(claim.to_picture) @ to_photo
        share = Pyramid((claim.values > NEUTRAL) * np.uint8(255)).warp(to_claim, (_COLOR_CELLS,) * 2, outside=0)
        return HeadLogits((share - np.float32(127.5)) / 16, np.empty((0, *share.shape), np.float32), to_photo)

    def glance(self, photo: Pyramid, frame: Frame, head: Followed) -> HeadLogits:
        return self.look(photo, frame)


def method_named(name: str, bundle: Bundle) -> NetworkMethod | ColorMethod:
    return NetworkMethod(bundle.network) if name == "network" and bundle.network else ColorMethod(bundle)
