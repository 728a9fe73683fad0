"""The pictures of one person, frame by frame."""

from dataclasses import replace
from fractions import Fraction

import cv2
import numpy as np
from PIL import Image

from ..choices import Output
from ..composing.layout import Layout
from ..composing.placement import Placement
from ..composing.rounding import rounded
from ..head import Head
from ..image import geometry
from ..image.photo import Photo
from ..image.pixels import as_image, as_rgba, fitted
from ..video.camera import Camera
from .outputs import picture_of

# As a share of the clip's shorter side. A head that is first seen far away may yet come close.
_SMALLEST_CROP = 1 / 3
# Where there is nobody to keep sharp, a blurred background is the frame at this many pixels across.
_BLURRED_WIDTH = 32


class Filming:
    def __init__(self, layout: Layout, first: Head) -> None:
        size = layout.placement(first).size
        is_cropped = layout.size is None and not layout.preset and (layout.crop or layout.round)
        if is_cropped:
            zoom = max(_SMALLEST_CROP * min(first.photo.size) / max(size), 1)
            size = (2 * round(size[0] * zoom / 2), 2 * round(size[1] * zoom / 2))
        has_camera = is_cropped or layout.size is not None or layout.preset or layout.level
        self._camera = Camera(size, is_round=layout.round) if has_camera else None
        backdrop = layout.backdrop
        if isinstance(backdrop, Image.Image) and backdrop.size != (1, 1):
            # Once, and not for every frame.
            layout = replace(layout, background=fitted(backdrop, size))
        self._layout, self._size, self._time, self._track = layout, size, Fraction(0), first.track

    def pictures(self, head: Head, time: Fraction, outputs: tuple[Output, ...]) -> list[Image.Image]:
        placement = self._layout.placement(head)
        if self._camera:
            if head.track != self._track:
                self._camera.cut()
            placement = self._camera.placement(head, placement, float(time - self._time))
        self._time, self._track = time, head.track
        return [self._picture(head, output, placement) for output in outputs]

    def _picture(self, head: Head, output: Output, placement: Placement) -> Image.Image:
        backdrop = self._layout.backdrop
        is_opaque = isinstance(backdrop, Image.Image) and backdrop.mode == "RGB"
        if output is not Output.cutout or not is_opaque or self._camera or self._layout.border:
            return picture_of(head, output, self._layout, placement)
        # The usual case is worth a short cut: most of the frame is background alone.
        picture, cutout = fitted(backdrop, placement.size), Image.fromarray(head.rgba)
        if box := cutout.getbbox():
            picture.paste(part := cutout.crop(box), box, part)
        return picture

    def empty(self, output: Output, scene: np.ndarray | None) -> Image.Image:
        """For a frame without the head, of which `scene_of` has kept this."""
        if output is not Output.cutout:
            return Image.new("RGB" if output is Output.overlay else "L", self._size)
        backdrop = self._layout.backdrop if scene is None else scene
        picture = Image.new("RGBA", self._size) if backdrop is None else fitted(backdrop, self._size)
        return as_image(rounded(as_rgba(picture)) if self._layout.round else picture)


def scene_of(photo: Photo, layout: Layout) -> np.ndarray | None:
    """All that is needed of a frame to show it empty."""
    if not isinstance(layout.backdrop, str):
        return None
    step = max(photo.size) / _BLURRED_WIDTH
    return cv2.GaussianBlur(photo.warp(geometry.scaling(step), np.ceil(np.divide(photo.size, step))), (0, 0), 1)
