"""What is known about a followed head."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..bust import REACH
from ..evidence import NEUTRAL
from ..image import geometry
from ..image.frame import Frame
from ..image.patch import Patch
from ..image.photo import Photo
from ..network.body import NetworkBody
from ..network.claims import chance_at, claim_of
from ..network.evidence import SeenEvidence
from ..network.head_network import HeadNetwork
from ..support.odds import logit
from .following import Followed
from .holding import Held

# A body is held on this many cells a side, which are as fine as those of the network's closest view.
_BODY_CELLS = 200
_SUREST = 1e-4


@dataclass(frozen=True)
class SteadyBody:
    claim: Patch
    logits: np.ndarray
    to_photo: np.ndarray

    def probability(self, points: np.ndarray) -> np.ndarray:
        return chance_at(points, self.logits, self.to_photo)


class FollowedEvidence(SeenEvidence):
    def __init__(self, photo: Photo, frame: Frame, network: HeadNetwork | None, head: Followed, held: Held) -> None:
        super().__init__(head.seen, photo.size)
        self._photo, self._frame, self._network, self._head, self._held = photo, frame, network, head, held

    @cached_property
    def body(self) -> SteadyBody:
        logits, to_photo = self._held.body(self._head, self._photo, self._frame, self._new_body)
        return SteadyBody(claim_of(logits, to_photo, self._photo.size), logits, to_photo)

    def _new_body(self) -> tuple[np.ndarray, np.ndarray, Patch]:
        assert self._network
        body, reach = NetworkBody(self._photo, self._frame, self._network, self._seen), max(REACH)
        to_photo = self._frame.to_photo @ geometry.scaling(
            2 * reach / _BODY_CELLS, (self._frame.centre - reach, -reach)
        )
        places = np.dstack(tuple(geometry.pixel_centres(to_photo, (_BODY_CELLS, _BODY_CELLS))))
        return (
            logit(body.probability(places), _SUREST).astype(np.float32),
            to_photo,
            body.claim.holding(body.claim.values > NEUTRAL),
        )
