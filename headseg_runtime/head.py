"""One segmented head."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from .errors import ArgumentError
from .image.photo import Photo
from .image.points import checked_points
from .image.raster import fill_outline
from .matting.matte import matted
from .outline.confidence import confidence
from .outline.cut import cut
from .outline.evidence import Evidence
from .polar.shape_model import ShapeModel
from .settings import CuttingSettings
from .support import limits
from .support.lazy import lazy


@dataclass(frozen=True, eq=False)
class Head:
    """Points are (x, y) in the upright photo, and pixel i covers [i, i+1). Each result is made on first use."""

    eyes: np.ndarray
    """(2, 2), the eye on the photo's left first."""
    method: str
    corrections: np.ndarray
    """The points (n, 2) that the outline was made to pass through."""
    photo: Photo = field(repr=False)
    evidence: Evidence = field(repr=False)
    _cutting: CuttingSettings = field(repr=False)
    _shapes: ShapeModel = field(repr=False)

    @lazy
    def outline(self) -> np.ndarray:
        """A closed polygon (n, 2), clockwise on screen."""
        return cut(self.photo, self.eyes, self.evidence, self._cutting, self.corrections)

    @lazy
    def mask(self) -> np.ndarray:
        """Boolean, (height, width)."""
        mask = fill_outline(self.outline, self.photo.size)
        return mask if self.photo.opacity is None else mask & (self.photo.opacity > 0)

    @lazy
    def alpha(self) -> np.ndarray:
        """float32 from 0 to 1, (height, width): the mask with soft hair."""
        return self._rgba[..., 3] / np.float32(255)

    @lazy
    def confidence(self) -> float:
        """From 0 to 1. It ranks the cut-outs of one bundle and method; it is not a probability."""
        return confidence(self.photo, self.mask, self.eyes, self.evidence, self._shapes)

    def through(self, *points: ArrayLike) -> "Head":
        """A new Head whose outline passes through these points, and those of earlier corrections."""
        added = [checked_points(point, self.photo.size, "a correction") for point in points]
        corrections = np.vstack([self.corrections, *added])
        if len(corrections) > limits.CORRECTIONS:
            raise ArgumentError(f"a head takes at most {limits.CORRECTIONS} corrections")
        return replace(self, corrections=corrections)

    def cutout(self) -> Image.Image:
        """RGBA of the photo's size, with no EXIF and no colour under its transparent pixels."""
        return self.photo.cutout(self._rgba)

    @lazy
    def _rgba(self) -> np.ndarray:
        corrected = self.mask ^ replace(self, corrections=np.empty((0, 2))).mask if len(self.corrections) else None
        return matted(self.photo, self.mask, self.eyes, corrected)
