"""Draws a shape on exactly the pixels that labelme does."""

import base64
import math

import numpy as np
from PIL import Image, ImageDraw

from ..errors import AnnotationError, PhotoError
from ..image.photo import opened_image
from .document import Shape


def draw_shape(canvas: Image.Image, shape: Shape, value: int | tuple[int, int]) -> None:
    pen = ImageDraw.Draw(canvas)
    points = shape.points
    match shape.kind, len(points):
        case ("polygon", count) if count >= 3:
            pen.polygon(points, fill=value, outline=value)
        case ("oriented_rectangle" | "rotation" | "quadrilateral", 4):
            pen.polygon(points, fill=value, outline=value)
        case ("rectangle", 2 | 4):
            xs, ys = zip(*points, strict=True)
            pen.rectangle((min(xs), min(ys), max(xs), max(ys)), fill=value, outline=value)
        case ("circle", 2):
            (x, y), radius = points[0], math.dist(*points)
            pen.ellipse((x - radius, y - radius, x + radius, y + radius), fill=value, outline=value)
        case ("mask", 2):
            (left, top), patch = _mask_patch(shape)
            canvas.paste(value, (left, top), Image.fromarray(patch))
        case ("polygon", count):
            raise AnnotationError(f"a polygon needs at least 3 points, and this has {count}; redraw or delete it")
        case (kind, count):
            raise AnnotationError(f"a {kind} of {count} points encloses no area; draw a polygon")


def centre_of(shape: Shape) -> np.ndarray:
    if not shape.points:
        raise AnnotationError("it has no points; redraw or delete it")
    points = np.array(shape.points)
    if shape.kind == "circle":
        return points[0]
    if shape.kind == "mask":
        origin, patch = _mask_patch(shape)
        if patch.any():
            return np.argwhere(patch).mean(axis=0)[::-1] + 0.5 + origin
    following = np.roll(points, -1, axis=0)
    areas = points[:, 0] * following[:, 1] - points[:, 1] * following[:, 0]
    # The centre of the area, which an unevenly clicked polygon does not pull aside.
    if shape.kind == "polygon" and abs(areas.sum()) > max(np.ptp(points, axis=0).prod() / 2, 1):
        return areas @ (points + following) / (3 * areas.sum())
    return points.mean(axis=0)


def decode_base64(text: str, what: str) -> bytes:
    try:
        return base64.b64decode(text)
    except ValueError as error:
        raise AnnotationError(f"{what} is not base64") from error


def _mask_patch(shape: Shape) -> tuple[list[int], np.ndarray]:
    try:
        with opened_image(decode_base64(shape.mask or "", "its mask"), "its mask") as image:
            patch = np.atleast_3d(np.asarray(image))[..., 0] != 0
    except PhotoError as error:
        raise AnnotationError(str(error)) from error
    return np.rint(shape.points[0]).astype(int).tolist(), patch
