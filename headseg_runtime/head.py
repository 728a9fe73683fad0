"""One segmented head."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from .bundle.contents import Bundle
from .errors import ArgumentError
from .image.frame import Frame
from .image.patch import Box, Patch, overlap, window
from .image.photo import Photo
from .image.points import checked_points
from .matting.layout import Background, Layout
from .matting.matte import matted
from .outline.confidence import confidence
from .outline.evidence import NEUTRAL, Evidence
from .outline.tracing import without_crumbs
from .parts import Part, optional_part
from .support import limits
from .support.lazy import lazy


@dataclass(frozen=True, eq=False)
class Head:
    """Points are (x, y) in the upright photo, and pixel i covers [i, i+1). Each result is made on first use."""

    frame: Frame = field(repr=False)
    method: str
    photo: Photo = field(repr=False)
    _evidence: Evidence = field(repr=False)
    _bundle: Bundle = field(repr=False)
    _dropped: frozenset[Part] = field(default=frozenset(), repr=False)
    _neighbours: tuple[Evidence, ...] = field(default=(), repr=False)
    """Of all the heads that were found with this one, itself included, in one order for all."""
    corrections: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    """The points (n, 2) that the outline was made to pass through."""

    @property
    def eyes(self) -> np.ndarray:
        """(2, 2), the eye on the photo's left first. In profile, the far eye is a guess."""
        return self.frame.eyes

    @lazy
    def mask(self) -> np.ndarray:
        """Boolean, (height, width)."""
        return self._region.within((0, 0, *self.photo.size))

    @lazy
    def box(self) -> Box:
        """(left, top, right, bottom) of the mask, where right and bottom lie just past it."""
        return self._region.tight_box

    @lazy
    def parts(self) -> np.ndarray:
        """uint8, (height, width): 0 other, 1 face, 2 hair, 3 headwear, 4 neck."""
        require_parts(self._bundle, self.method)
        region = self._region
        return region.holding(self._evidence.parts(region.box) * region.values).within((0, 0, *self.photo.size))

    @lazy
    def outline(self) -> np.ndarray:
        """A closed polygon (n, 2) around the mask's largest piece, clockwise on screen."""
        return self._evidence.outline(self._uncorrected, self.corrections if len(self.corrections) else None)

    @lazy
    def alpha(self) -> np.ndarray:
        """float32 from 0 to 1, (height, width): the mask with soft hair."""
        return self.rgba[..., 3] / np.float32(255)

    @lazy
    def confidence(self) -> float:
        """From 0 to 1. It ranks the cutouts of one bundle and method; it is not a probability."""
        return confidence(self.photo, self.frame, self._evidence, self._bundle.polar.shapes)

    def without(self, *parts: str) -> "Head":
        """A new Head that lacks these parts: "hair", "headwear" or "neck"."""
        dropped = set(map(optional_part, parts))
        if dropped:
            require_parts(self._bundle, self.method)
        return replace(self, _dropped=self._dropped | dropped)

    def through(self, *points: ArrayLike) -> "Head":
        """A new Head whose outline passes through these points, and those of earlier corrections."""
        added = [checked_points(point, self.photo.size, "a correction") for point in points]
        corrections = np.vstack([self.corrections, *added])
        if len(corrections) > limits.CORRECTIONS:
            raise ArgumentError(f"a head takes at most {limits.CORRECTIONS} corrections")
        return replace(self, corrections=corrections)

    def cutout(
        self,
        *,
        crop: bool = False,
        margin: float = 0.1,
        size: int | None = None,
        background: "Background | None" = None,
        border: int = 0,
    ) -> Image.Image:
        """By default RGBA of the photo's size, with no EXIF and no colour under its transparent pixels.

        `crop` cuts it to the head, and `size` makes it a square with the same scale and eye height for every head.
        Both leave a `margin`, as a share of the head's size. `background` is a colour, a picture or "blur", and
        makes the result RGB. `border` is the width in pixels of a sticker's white border.
        """
        return Layout(crop, margin, size, background, border).cutout(self.photo, self.frame, self.box, self.rgba)

    @lazy
    def _uncorrected(self) -> Patch:
        claim = self._evidence.claim
        mask = claim.values > NEUTRAL
        if self._lost is not None:
            mask = without_crumbs(mask & ~self._lost.within(claim.box))
        if self._dropped:
            parts = self._evidence.parts(claim.box)
            for part in self._dropped:
                mask &= parts != part
        return self._visible(claim.holding(mask))

    @lazy
    def _lost(self) -> Patch | None:
        """The pixels around this head that a neighbour holds more firmly, if one reaches here."""
        own, lost, ties_lose = self._evidence.claim, None, True
        for other in self._neighbours:
            if other is self._evidence:
                ties_lose = False
            elif overlap(own.box, other.claim.box):
                theirs = other.claim.within(own.box)
                taken = (theirs > NEUTRAL) & (theirs >= own.values if ties_lose else theirs > own.values)
                lost = taken if lost is None else lost | taken
        return None if lost is None or not lost.any() else own.holding(lost)

    @lazy
    def _region(self) -> Patch:
        if not len(self.corrections):
            return self._uncorrected
        from .outline.redrawing import redrawn  # it needs numba

        before = self._evidence.outline(self._uncorrected, np.empty((0, 2)))
        return self._visible(redrawn(self._uncorrected, before, self.outline, self.frame.unit, self.photo.size))

    def _visible(self, region: Patch) -> Patch:
        opacity = self.photo.opacity
        return region if opacity is None else region.holding(region.values & (opacity[window(region.box)] > 0))

    @lazy
    def rgba(self) -> np.ndarray:
        """uint8, (height, width, 4): the pixels of the plain cutout."""
        region, settled = self._region, []
        if self._dropped or len(self.corrections):
            settled.append(region.holding(region.values ^ (self._evidence.claim.within(region.box) > NEUTRAL)))
        for other in self._neighbours:
            if other is not self._evidence:
                settled.append(other.claim.holding(other.claim.values > NEUTRAL))
        return matted(self.photo, self.frame, region, settled)


def require_parts(bundle: Bundle, method: str) -> None:
    if method != "network":
        raise ArgumentError("the color method does not tell parts apart; that needs a bundle's network")
    if not (bundle.network and bundle.network.knows_parts):
        raise ArgumentError(
            "this bundle knows no parts; use the default one, or build yours again from it or from annotations in parts"
        )
