"""Writes labelme files."""

import json
import os
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..image.frame import Frame
from ..outline.tracing import filled
from ..parts import Part

DRAFT_FLAG = "draft"
_LABELME_VERSION = "5.5.0"
# In units. A draft has tens of points, so that a person can drag them.
_DRAFT_TOLERANCE = 0.02
_FINAL_TOLERANCE = 0.004


def shape(label: str, kind: str, points: Any, group: int | None = None, mask: str | None = None) -> dict[str, Any]:
    return {
        "label": label,
        "points": np.asarray(points, np.float64).round(3).tolist(),
        "group_id": group,
        "description": "",
        "shape_type": kind,
        "flags": {},
        "mask": mask,
    }


def document(
    shapes: list[dict[str, Any]], *, photo: Path | None, size: tuple[int, int], target: Path, flags: dict[str, bool]
) -> bytes:
    """`target` is where the file will be saved, since it names its photo relative to itself."""
    fields = {
        "version": _LABELME_VERSION,
        "flags": flags,
        "shapes": shapes,
        "imagePath": photo and _relative(photo, target).as_posix(),
        "imageData": None,
        "imageHeight": size[1],
        "imageWidth": size[0],
    }
    return json.dumps(fields).encode()


def _relative(photo: Path, target: Path) -> Path:
    try:
        return Path(os.path.relpath(photo.parent.resolve() / photo.name, target.parent.resolve()))
    except ValueError:  # on another drive
        return photo.resolve()


def head_shapes(
    mask: np.ndarray, frame: Frame, *, draft: bool, parts: np.ndarray | None = None, group: int | None = None
) -> list[dict[str, Any]]:
    """The parts lie over a whole head, which closes the cracks between them, and its gaps lie over both."""
    tolerance = max((_DRAFT_TOLERANCE if draft else _FINAL_TOLERANCE) * frame.unit, 0.5)

    def polygons(label: str, pixels: np.ndarray) -> list[dict[str, Any]]:
        # labelme fills the pixels under a polygon's edge too, so the edge runs through the outer pixels.
        contours, _ = cv2.findContours(pixels.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        large = [contour for contour in contours if cv2.contourArea(contour) > (4 * tolerance) ** 2]
        outlines = [cv2.approxPolyDP(contour, tolerance, True)[:, 0] + 0.5 for contour in large]
        return [shape(label, "polygon", outline, group) for outline in outlines if len(outline) > 2]

    shapes = polygons("head", mask)
    if parts is not None:
        # Hair may enclose the face, so the face comes last.
        for part in (Part.hair, Part.headwear, Part.neck, Part.face):
            shapes += polygons(part.name, parts == part)
    shapes += polygons("_background_", filled(mask) & ~mask)
    return [
        *shapes,
        shape("right_eye", "point", frame.eyes[:1], group),
        shape("left_eye", "point", frame.eyes[1:], group),
    ]
