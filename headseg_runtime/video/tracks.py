"""What keeps a number with a person: how the head looks, and where it was going."""

from dataclasses import astuple, dataclass, field

import numpy as np

from ..detect import faces
from ..detect.faces import LOGIT, ORIGIN, WEAK_LOGIT, frame_of, unit_of
from ..image import geometry
from ..image.pyramid import Pyramid
from .following import FOLLOWED_LOGIT, Followed
from .holding import Held

# A head's looks are the colours of this many cells, from the hair to the chin.
_CELLS = (10, 14)
_CELLS_TO_FACE = geometry.scaling(0.25, (-1.25, -1.9))
# The share of each new sighting in what is remembered of a head's looks and of its speed.
_LEARNING, _SPEED_LEARNING = 0.15, 0.4
# In frames: a hidden head is expected to keep its speed for about this long.
_COASTING = 20
# In frames. A head that is hidden for longer is left to the usual search.
_EXPECTED_FOR = 30


@dataclass(frozen=True)
class Looks:
    colors: np.ndarray
    share: np.ndarray
    """How much of each cell is head."""
    light: float
    """The brightness of the whole picture."""

    @classmethod
    def of(cls, head: Followed, photo: Pyramid) -> Looks:
        to_photo, seen = frame_of(head.face).to_photo @ _CELLS_TO_FACE, head.seen
        logits = geometry.warp(seen.of_head, geometry.inverse(seen.to_photo) @ to_photo, _CELLS)
        light = photo.warp(geometry.scaling(min(photo.size) / 8), np.divide(photo.size, min(photo.size) / 8)).mean()
        return cls(photo.warp(to_photo, _CELLS).astype(np.float32), np.clip(logits / 4, 0.05, 1), float(light) + 1)

    def distance_to(self, other: Looks) -> float:
        """In levels of a byte. It is the median over the head, so a hand counts for little, and a flash for nothing."""
        weights = (self.share * other.share).ravel()
        tried = (np.abs(self.colors - other.colors * gain).mean(axis=2) for gain in (1, self.light / other.light))
        return min(float(np.quantile(each.ravel(), 0.5, weights=weights, method="inverted_cdf")) for each in tried)

    def towards(self, other: Looks, share: float) -> Looks:
        return Looks(*(own + (new - own) * share for own, new in zip(astuple(self), astuple(other), strict=True)))


@dataclass(eq=False)
class Track:
    number: int
    head: Followed
    """When it was last there."""
    looks: Looks
    face: np.ndarray
    """When that was last seen."""
    speed: np.ndarray = field(default_factory=lambda: np.zeros(2))
    last_looks: Looks | None = None
    """At the network's last look, if the face was sure then."""
    best_logit: float = -np.inf
    faceless_for: int = 0
    hidden_for: int = 0
    unseen_for: int = 0
    """Hidden, or left without a pixel by its neighbours."""
    is_before_cut: bool = False
    is_replaced: bool = False
    """Whether it was lost to another face in its place."""
    held: Held = field(default_factory=Held)

    @property
    def is_sure(self) -> bool:
        """A face that has always been weak may be a phantom, and is not kept without its face."""
        return self.best_logit >= WEAK_LOGIT

    @property
    def is_expected(self) -> bool:
        """Whether it is worth looking for in every frame."""
        return self.hidden_for < (_EXPECTED_FOR if self.is_sure and not self.is_before_cut else 1)

    @property
    def expected(self) -> np.ndarray:
        """Its face, where it should be by now."""
        way = self.speed * _COASTING * np.tanh(self.faceless_for / _COASTING)
        return faces.moved(self.face, geometry.scaling(1, way))

    def gap_to(self, face: np.ndarray) -> float:
        """In units, from the nearest of the places where it may be. Another size counts as further away."""
        places = np.array([self.face[ORIGIN], self.expected[ORIGIN], self.head.face[ORIGIN]])
        apart = geometry.length(places - face[ORIGIN]).min() / unit_of(self.face)
        return float(apart + 4 * abs(np.log(unit_of(face) / unit_of(self.face))))

    def move_to(self, head: Followed, looks: Looks | None) -> None:
        """`looks` are known if the network has looked at this frame."""
        self.head, self.hidden_for, self.is_before_cut, self.is_replaced = head, 0, False, False
        self.faceless_for += 1
        if head.face[LOGIT] > FOLLOWED_LOGIT:
            speed = (head.face[ORIGIN] - self.face[ORIGIN]) / self.faceless_for
            self.speed = self.speed + (speed - self.speed) * _SPEED_LEARNING
            self.face, self.faceless_for, self.best_logit = head.face, 0, max(self.best_logit, head.face[LOGIT])
        if looks:
            self.last_looks = looks if head.face[LOGIT] >= WEAK_LOGIT else None
            self.looks = self.looks.towards(self.last_looks, _LEARNING) if self.last_looks else self.looks

    def hide(self) -> None:
        self.hidden_for += 1
        self.faceless_for += 1
