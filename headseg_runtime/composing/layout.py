"""Applies the options of a cutout to a head."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from ..image.decoding import check_size, in_srgb
from ..image.metadata import Dpi, described
from ..image.pixels import as_image
from . import presets
from .background import BLUR
from .ends import Ends
from .options import Options
from .painting import finished, foreground
from .placement import Placement
from .placing import Placer
from .rounding import cut_round
from .subject import Subject


@dataclass(frozen=True, kw_only=True)
class Layout(Options):
    def cutout(self, subject: Subject, placement: Placement | None = None) -> Image.Image:
        """RGB if it is opaque all over, and else RGBA. By default it lies where the options place it."""
        if self.preset and not subject.has_shoulders:
            subject = subject.with_shoulders()
        placement, profile, backdrop = placement or self.placement(subject), subject.photo.profile, self.backdrop
        placed, rgba = foreground(subject, placement, self.plan)
        if backdrop and profile:
            # Backgrounds are in sRGB.
            if (srgb := in_srgb(Image.fromarray(rgba).convert("RGB"), profile)) is not None:
                rgba = np.dstack([srgb, rgba[..., 3]])
            profile = None
        kind = {"has_backdrop": backdrop is not None, "is_blur": backdrop is BLUR}
        picture = finished(subject, placement, self.plan, placed, rgba, backdrop, **kind)
        return described(as_image(picture), profile=profile, dpi=self._dpi(subject))

    def aligned(
        self, pixels: np.ndarray, subject: Subject, placement: Placement | None = None, *, blend: bool
    ) -> Image.Image:
        """Another picture of the photo's size, such as a mask, placed so that it fits the cutout."""
        placement = placement or self.placement(subject)
        if subject.has_shoulders and pixels.ndim == 2:
            placed = Ends(subject, placement, is_round=self.round).of_plane(pixels, blend=blend)
        else:
            placed = placement.of(pixels, blend=blend)
        return described(Image.fromarray(cut_round(placed) if self.round else placed), dpi=self._dpi(subject))

    def placement(self, subject: Subject) -> Placement:
        to_photo, (width, height) = Placer(subject, self.plan).chosen()
        check_size(size := (int(width), int(height)))
        return Placement(to_photo, size)

    def _dpi(self, subject: Subject) -> Dpi | None:
        return presets.DPI if self.preset else subject.photo.dpi
