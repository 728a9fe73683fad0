"""The files that `headseg segment` and `headseg face` write."""

from __future__ import annotations

import io
import zlib
from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numpy as np
from PIL import Image

from ..image.photo import Photo
from ..studio.extract import extract_face
from . import labelme_writer
from .batch import Job
from .choices import FaceOutput, Output

if TYPE_CHECKING:  # `headseg face` starts faster without them
    from ..head import Head
    from ..segmenter import Segmenter


def png(image: Image.Image) -> bytes:
    stream = io.BytesIO()
    # Pillow's default level takes three times as long, to save a few percent.
    image.save(stream, "PNG", compress_level=1, compress_type=zlib.Z_RLE)
    return stream.getvalue()


def draw_outlines(picture: np.ndarray, outlines: list[np.ndarray], color: tuple[int, int, int]) -> None:
    lines = [np.rint((outline - 0.5) * 16).astype(np.int32) for outline in outlines]
    cv2.polylines(picture, lines, True, color, max(round(max(picture.shape) / 400), 1), cv2.LINE_AA, shift=4)


def overlay(head: Head) -> Image.Image:
    """The photo, dimmed around the head, with the outline, the eyes and the corrections."""
    picture = head.photo.image // 2
    cv2.copyTo(head.photo.image, head.mask.view(np.uint8), picture)
    draw_outlines(picture, [head.outline], (0, 255, 120))
    for points, color in ((head.eyes, (0, 200, 255)), (head.corrections, (255, 60, 60))):
        for x, y in points:
            cv2.circle(picture, (int(x), int(y)), max(max(picture.shape) // 200, 2), color, -1, cv2.LINE_AA)
    return Image.fromarray(picture)


def annotation(head: Head, job: Job, *, draft: bool) -> bytes:
    shapes = labelme_writer.head_shapes(head.mask, head.eyes, draft=draft)
    flags = {labelme_writer.DRAFT_FLAG: draft}
    return labelme_writer.document(shapes, photo=job.source, size=head.photo.size, target=job.target, flags=flags)


@dataclass(frozen=True)
class HeadRenderer:
    segmenter: Segmenter
    method: str
    eyes: tuple[float, ...] | None
    through: tuple[tuple[float, ...], ...]
    output: Output

    def __call__(self, photo: Photo, job: Job) -> bytes:
        head = self.segmenter.segment(photo, eyes=self.eyes, method=self.method).through(*self.through)
        match self.output:
            case Output.cutout:
                return png(head.cutout())
            case Output.mask:
                return png(_grey(head.mask))
            case Output.alpha:
                return png(Image.fromarray(cv2.convertScaleAbs(head.alpha, alpha=255)))
            case Output.overlay:
                return png(overlay(head))
            case Output.labelme:
                return annotation(head, job, draft=True)


@dataclass(frozen=True)
class FaceRenderer:
    method: str
    output: FaceOutput

    def __call__(self, photo: Photo, job: Job) -> bytes:
        mask = extract_face(photo, self.method)
        if self.output is FaceOutput.mask:
            return png(_grey(mask))
        rgba = cv2.cvtColor(photo.colors, cv2.COLOR_RGB2RGBA)
        if photo.opacity is not None:
            rgba[..., 3] = photo.opacity
        return png(photo.cutout(cv2.copyTo(rgba, mask.view(np.uint8))))


def _grey(mask: np.ndarray) -> Image.Image:
    return Image.fromarray(mask * np.uint8(255))
