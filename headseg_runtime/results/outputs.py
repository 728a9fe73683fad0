"""The files that `headseg segment` and `headseg face` write."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
from PIL import Image

from ..choices import FaceOutput, Flag, Format, Output
from ..composing.layout import Layout
from ..composing.placement import Placement
from ..errors import NoFaceError
from ..image.metadata import described
from ..image.photo import Photo
from ..labelme import writer
from ..studio.extract import extract_face
from .batch import Job, Rendered
from .encoding import encoded
from .naming import left_to_right, numbered_results, result_file
from .recognising import EYE_COLOR, OUTLINE_COLOR, is_marked

if TYPE_CHECKING:  # `headseg face` starts faster without them
    from ..head import Head
    from ..segmenter import Segmenter

# Other, face, hair, headwear, neck and body, in colours that the colour-blind tell apart too.
_PART_COLORS = (0, 0, 0, 230, 159, 0, 0, 114, 178, 240, 228, 66, 0, 158, 115, 204, 121, 167)


def draw_outlines(picture: np.ndarray, outlines: list[np.ndarray], color: tuple[int, int, int]) -> None:
    lines = [np.rint((outline - 0.5) * 16).astype(np.int32) for outline in outlines]
    cv2.polylines(picture, lines, True, color, max(round(max(picture.shape) / 400), 1), cv2.LINE_AA, shift=4)


def overlay(head: Head) -> np.ndarray:
    """The photo, dimmed around the head, with the outline, the eyes and the corrections."""
    picture = head.photo.image // 2
    cv2.copyTo(head.photo.image, head.mask.view(np.uint8), picture)
    draw_outlines(picture, [head.outline], OUTLINE_COLOR)
    for points, color in ((head.eyes, EYE_COLOR), (head.corrections, (255, 60, 60))):
        for x, y in points:
            cv2.circle(picture, (int(x), int(y)), max(max(picture.shape) // 200, 2), color, -1, cv2.LINE_AA)
    return picture


def annotation(heads: list[Head], job: Job, *, draft: bool, in_parts: bool = False) -> bytes:
    shapes = []
    for number, head in enumerate(heads, 1):
        group, parts = number if len(heads) > 1 else None, head.parts if in_parts else None
        mask = head.bodiless.within((0, 0, *head.photo.size))
        shapes += writer.head_shapes(mask, head.frame.unit, draft=draft, parts=parts, group=group)
        if head.has_shoulders:
            shapes += writer.body_shapes(head.mask, mask, head.frame.unit, draft=draft, group=group)
        shapes += writer.eye_shapes(head.frame, group)
    flags = {writer.DRAFT_FLAG: draft}
    return writer.document(shapes, photo=job.source, size=heads[0].photo.size, target=job.target, flags=flags)


@dataclass(frozen=True)
class HeadRenderer:
    segmenter: Segmenter
    method: str
    outputs: tuple[Output, ...] = (Output.cutout,)
    file_format: Format = Format.png
    layout: Layout = field(default_factory=Layout)
    every_head: bool = False
    choice: dict[str, Any] = field(default_factory=dict)
    """`eyes`, `near` or `box`."""
    without: tuple[str, ...] = ()
    corrections: dict[str, list[tuple[float, ...]]] = field(default_factory=dict)
    """The points for `keep`, `drop` and `through`."""
    reject: frozenset[Flag] = frozenset()
    shoulders: bool = False

    def __call__(self, photo: Photo, job: Job) -> Rendered:
        rendered = self.in_memory(photo, job)
        for output in self._pictures:
            if self.every_head:
                earlier = numbered_results(*self._name_of(job, output))
                rendered.outdated.extend(file for file in earlier if file not in rendered.files)
            elif not rendered.heads and is_marked(self._file(job, output)):
                rendered.outdated.append(self._file(job, output))
        return rendered

    def in_memory(self, photo: Photo, job: Job) -> Rendered:
        """The results, without a look at earlier ones on the disk."""
        if self.every_head:
            found = left_to_right(self.segmenter.segment_all(photo, method=self.method))
        else:
            found = [self.segmenter.segment(photo, method=self.method, **self.choice)]
        if not found:
            raise NoFaceError("no face found")
        rendered, kept = Rendered(), []
        for place, corrected in enumerate(map(self.corrected, found), 1):
            # A copy, since a head keeps its pictures, and each has the photo's size.
            head, number = replace(corrected), place if self.every_head else None
            if head.flags & self.reject:
                rendered.rejected.append(facts_of(head))
                continue
            kept.append(corrected)
            for output in self._pictures:
                content = encoded_as(output, picture_of(head, output, self.layout), self.file_format, number)
                rendered.files[self._file(job, output, number)] = content
            files = {str(output): str(self._file(job, output, number)) for output in self.outputs}
            rendered.heads.append({"file": files[self.outputs[0]], "files": files, **facts_of(head)})
        if Output.labelme in self.outputs and kept:
            target = self._file(job, Output.labelme)
            rendered.files[target] = annotation(kept, replace(job, target=target), draft=True)
        return rendered

    @property
    def _pictures(self) -> list[Output]:
        return [output for output in self.outputs if output is not Output.labelme]

    def _file(self, job: Job, output: Output, number: int | None = None) -> Path:
        """All heads share one annotation, which bears the photo's name, since labelme looks for that."""
        plain, kind = self._name_of(job, output)
        return job.target.with_suffix(".json") if output is Output.labelme else result_file(plain, number, kind)

    def _name_of(self, job: Job, output: Output) -> tuple[Path, Output | None]:
        """The plain name of a picture, and the kind that is added to it for all outputs but the first."""
        plain = job.target.with_suffix(self.file_format.suffix) if self.outputs[0] is Output.labelme else job.target
        return plain, None if output is self.outputs[0] else output

    def corrected(self, head: Head) -> Head:
        if self.shoulders or self.layout.preset:
            head = head.with_shoulders()
        head = head.without(*self.without)
        for point in self.corrections.get("keep", []):
            head = head.keep(point)
        for point in self.corrections.get("drop", []):
            head = head.drop(point)
        return head.through(*self.corrections.get("through", []))


def picture_of(head: Head, output: Output, layout: Layout, placement: Placement | None = None) -> Image.Image:
    if output is Output.cutout:
        return layout.cutout(head, placement)
    match output:
        case Output.mask:
            pixels = head.mask * np.uint8(255)
        case Output.alpha:
            pixels = cv2.extractChannel(head.rgba, 3)
        case Output.parts:
            pixels = head.parts
        case _:
            pixels = overlay(head)
    return layout.aligned(pixels, head, placement, blend=output in (Output.alpha, Output.overlay))


def encoded_as(output: Output, picture: Image.Image, file_format: Format, number: int | None) -> bytes:
    if output is Output.parts and file_format is Format.png:
        picture.putpalette(_PART_COLORS)
    return encoded(picture, file_format, number)


def facts_of(head: Head) -> dict[str, Any]:
    return {
        "box": head.box,
        "eyes": head.eyes.round(2).tolist(),
        "confidence": round(head.confidence, 4),
        "score": round(head.score, 4),
        "flags": sorted(head.flags),
    }


@dataclass(frozen=True)
class FaceRenderer:
    method: str
    output: FaceOutput

    def __call__(self, photo: Photo, job: Job) -> Rendered:
        mask = extract_face(photo, self.method)
        if self.output is FaceOutput.mask:
            return Rendered({job.target: encoded(described(Image.fromarray(mask * np.uint8(255)), dpi=photo.dpi))})
        rgba = cv2.cvtColor(photo.colors, cv2.COLOR_RGB2RGBA)
        if photo.opacity is not None:
            rgba[..., 3] = photo.opacity
        cutout = Image.fromarray(cv2.copyTo(rgba, mask.view(np.uint8)))
        return Rendered({job.target: encoded(described(cutout, profile=photo.profile, dpi=photo.dpi))})
