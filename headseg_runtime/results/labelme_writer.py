"""Writes labelme files."""

import json
import os
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..image import geometry

DRAFT_FLAG = "draft"
_LABELME_VERSION = "5.5.0"
# In eye distances. A draft has tens of points, so that a person can drag them.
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
    shapes: list[dict[str, Any]], *, photo: Path, size: tuple[int, int], target: Path, flags: dict[str, bool]
) -> bytes:
    """`target` is where the file will be saved, since it names its photo relative to itself."""
    try:
        image_path = Path(os.path.relpath(photo.parent.resolve() / photo.name, target.parent.resolve()))
    except ValueError:  # on another drive
        image_path = photo.resolve()
    fields = {
        "version": _LABELME_VERSION,
        "flags": flags,
        "shapes": shapes,
        "imagePath": image_path.as_posix(),
        "imageData": None,
        "imageHeight": size[1],
        "imageWidth": size[0],
    }
    return json.dumps(fields).encode()


def head_shapes(mask: np.ndarray, eyes: np.ndarray, *, draft: bool) -> list[dict[str, Any]]:
    tolerance = max((_DRAFT_TOLERANCE if draft else _FINAL_TOLERANCE) * geometry.eye_distance(eyes), 0.5)
    # labelme fills the pixels under a polygon's edge too, so the edge runs through the mask's outer pixels.
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    polygons = [cv2.approxPolyDP(contour, tolerance, True)[:, 0] + 0.5 for contour in contours]
    heads = [shape("head", "polygon", polygon) for polygon in polygons if len(polygon) > 2]
    return [*heads, shape("right_eye", "point", eyes[:1]), shape("left_eye", "point", eyes[1:])]
