"""Drawn portraits whose outlines are known, and labelme files for them."""

import json
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from PIL import Image, ImageDraw
from skimage import data

ASTRONAUT_EYES = np.array([[203.5, 101.0], [246.5, 103.5]])
# Model-labelled, roughly: hair, face and neck.
ASTRONAUT_OUTLINE = [
    (222, 16), (256, 21), (281, 42), (294, 76), (292, 106), (278, 127), (266, 152), (258, 180), (243, 196),
    (220, 200), (198, 190), (187, 160), (174, 132), (159, 110), (152, 82), (161, 48), (187, 24),
]  # fmt: skip


@cache
def astronaut():
    photo = data.astronaut()
    photo.flags.writeable = False
    return photo


@dataclass
class Drawn:
    rgb: np.ndarray
    outline: np.ndarray
    eyes: np.ndarray

    @property
    def mask(self):
        return polygon_mask(self.outline, self.rgb.shape[1::-1])

    def shapes(self):
        return [shape("head", self.outline), *(shape("eye", [eye], "point") for eye in self.eyes)]

    def save(self, folder, name, *, photo=True, shapes=None, **fields):
        folder.mkdir(parents=True, exist_ok=True)
        if photo:
            Image.fromarray(self.rgb).save(folder / f"{name}.png", compress_level=1)
        size, fields = self.rgb.shape[1::-1], {"imagePath": f"{name}.png" if photo else None} | fields
        return write_labelme(folder / f"{name}.json", self.shapes() if shapes is None else shapes, size, **fields)


def polygon_mask(points, size):
    canvas = Image.new("1", size)
    ImageDraw.Draw(canvas).polygon([tuple(point) for point in points], fill=1, outline=1)
    return np.asarray(canvas) != 0


def shape(label, points, kind="polygon", **fields):
    return {"label": label, "points": np.asarray(points, float).tolist(), "shape_type": kind, **fields}


def write_labelme(path, shapes, size, **fields):
    document = {"version": "5.5.0", "flags": {}, "shapes": shapes, "imagePath": None, "imageData": None}
    path.write_text(json.dumps(document | {"imageWidth": size[0], "imageHeight": size[1]} | fields))
    return path


def draw_portrait(seed, scale=1):
    """A head with hair and a bump or two, tilted, before a mottled wall."""
    rng = np.random.default_rng(seed)
    width, height, distance = 200 * scale, 240 * scale, rng.uniform(30, 36) * scale
    turns = np.arange(120) * 2 * np.pi / 120
    radii = 1 / np.hypot(np.cos(turns) / rng.uniform(1.3, 1.7), np.sin(turns) / rng.uniform(1.9, 2.3))
    radii += 0.07 * np.cos(9 * turns + rng.uniform(0, 6))
    across = distance * np.exp(1j * rng.uniform(-0.2, 0.2))
    centre = complex(*(rng.uniform((92, 110), (108, 125)) * scale))

    def points(face):
        placed = centre + across * np.asarray(face)
        return np.column_stack([placed.real, placed.imag])

    wall = np.clip(rng.uniform((30, 110, 150), (90, 190, 230)) + rng.normal(0, 14, (6, 6, 3)), 0, 255)
    rgb = cv2.resize(wall, (width, height))
    outline, eyes = points(radii * np.exp(1j * turns)), points([-0.5, 0.5])
    rgb[polygon_mask(outline, (width, height))] = rng.uniform((70, 40, 20), (110, 70, 40))
    face = points(0.45j + np.cos(turns) + 1.3j * np.sin(turns))
    rgb[polygon_mask(face, (width, height))] = rng.uniform((190, 140, 110), (235, 180, 150))
    return Drawn(np.clip(rgb + rng.normal(0, 3, rgb.shape), 0, 255).astype(np.uint8), outline, eyes)


def astronaut_variant(seed, *, lowest=None):
    """The real photo in another frame and light. `lowest` cuts the outline off at that row of the original."""
    rng = np.random.default_rng(seed)
    matrix = cv2.getRotationMatrix2D((224, 105), rng.uniform(-12, 12), rng.uniform(0.75, 1))
    matrix[:, 2] += rng.uniform((-104, 5), (-88, 20))
    outline = np.array(ASTRONAUT_OUTLINE, float)
    outline[:, 1] = np.minimum(outline[:, 1], lowest or np.inf)
    rgb = cv2.warpAffine(astronaut(), matrix, (256, 256), borderMode=cv2.BORDER_REFLECT)
    moved = (points @ matrix[:, :2].T + matrix[:, 2] for points in (outline, ASTRONAUT_EYES))
    return Drawn(np.clip(rgb * rng.uniform(0.85, 1.1, 3), 0, 255).astype(np.uint8), *moved)


def iou(mask, other):
    return (mask & other).sum() / (mask | other).sum()
