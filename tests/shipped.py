"""One table of photos and options, on which headseg, the wheel, Node and Chromium must agree."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from headseg_runtime import NoFaceError
from headseg_runtime.image import geometry
from tests.london import FOUR, FRONT, PROFILE, SINGLES, TWO, labelled


def _half_hidden():
    rgb, heads = labelled(TWO)
    larger = max(heads, key=lambda head: head.frame.unit)
    return np.dstack([rgb, np.where(larger.mask, 0, 255).astype(np.uint8)])


PHOTOS = {
    "front": lambda: labelled(SINGLES[3])[0],
    "profile": lambda: labelled(PROFILE)[0],
    "two": lambda: labelled(TWO)[0],
    "four": lambda: labelled(FOUR)[0],
    "tilted": lambda: geometry.warp(labelled(SINGLES[3])[0], geometry.similarity((0.9, 0.3), (30, -50)), (333, 251)),
    "large": lambda: cv2.resize(labelled(SINGLES[3])[0], (1501, 1499), interpolation=cv2.INTER_CUBIC),
    "clipped": lambda: labelled(FRONT)[0][75:],
    "tiny": lambda: cv2.resize(labelled(FRONT)[0], (90, 90), interpolation=cv2.INTER_AREA),
    "half hidden": _half_hidden,
    "wall": lambda: np.linspace((250, 40, 0), (0, 90, 250), 70).astype(np.uint8)[None].repeat(40, axis=0),
}


class Case(NamedTuple):
    photo: str
    call: str
    options: dict

    def __str__(self):
        return f"{self.call} {self.photo} {self.options}"


CASES = [
    *(Case(photo, "cutout", {}) for photo in ("front", "tilted", "large", "tiny", "half hidden", "wall")),
    *(Case(photo, "cutouts", {}) for photo in ("four", "wall")),
    Case("two", "cutouts", {"size": 128, "without": ["neck"], "background": "white"}),
    Case("two", "cutouts", {"shoulders": True}),
    Case("four", "cutout", {"near": [60, 120]}),
    Case("two", "cutout", {"near": [478, 2]}),
    Case("front", "cutout", {"without": ["hair", "neck"]}),
    Case("front", "cutout", {"without": ["neck"], "shoulders": True}),
    Case("front", "cutout", {"crop": True, "margin": 0.4, "background": [255, 0, 0, 128]}),
    Case("front", "cutout", {"crop": True, "border": 40}),
    Case("front", "cutout", {"size": [90, 160], "round": True, "background": "wall.png"}),
    Case("front", "cutout", {"background": "blur"}),
    Case("front", "cutout", {"preset": "35x45"}),
    Case("profile", "cutout", {"round": True, "border": 5}),
    Case("profile", "cutout", {"shoulders": True, "size": 200, "background": "blur"}),
    Case("tilted", "cutout", {"level": True}),
    Case("tilted", "cutout", {"level": True, "crop": True, "shoulders": True}),
    Case("tilted", "cutout", {"preset": "2x2", "background": "#1e90ff"}),
    Case("large", "cutout", {"size": 96, "border": 3}),
]
DESCRIBED = ["four", "profile", "clipped", "tiny", "half hidden", "wall"]


def save_photos(folder):
    for name, pixels in PHOTOS.items():
        Image.fromarray(pixels()).save(Path(folder, f"{name}.png"), compress_level=1)


@cache
def _heads(segmenter, photo):
    return segmenter.segment_all(PHOTOS[photo]())


def headsegs_pictures(segmenter, case):
    options = dict(case.options)
    near, shoulders, without = options.pop("near", None), options.pop("shoulders", False), options.pop("without", [])
    if options.get("background") == "wall.png":
        options["background"] = PHOTOS["wall"]()
    try:
        photo = PHOTOS[case.photo]()
        heads = _heads(segmenter, case.photo) if case.call == "cutouts" else [segmenter.segment(photo, near=near)]
    except NoFaceError:
        return []
    return [(head.with_shoulders() if shoulders else head).without(*without).cutout(**options) for head in heads]


def difference(one, other):
    """In levels, over the part of two small copies on green that differs from the corner in either."""
    small = []
    for picture in (one, other):
        flat = Image.alpha_composite(Image.new("RGBA", picture.size, "lime"), picture.convert("RGBA"))
        small.append(np.asarray(flat.convert("RGB").resize((32, 32), Image.Resampling.BOX), float))
    shown = np.any([(picture != picture[0, 0]).any(axis=2) for picture in small], axis=0)
    return np.abs(small[0] - small[1])[shown].mean()


def assert_agrees(segmenter, case, pictures):
    expected = headsegs_pictures(segmenter, case)
    assert len(pictures) == len(expected)
    follows_the_outline = (case.options.get("crop") or case.options.get("round")) and "size" not in case.options
    is_framed = case.options.keys() & {"crop", "round", "size", "level", "preset"}
    for found, wanted in zip(pictures, expected, strict=True):
        assert np.allclose(found.size, wanted.size, rtol=0.04 if follows_the_outline else 0)
        # A framed head may lie one step of the search further, or 1.5% of the picture. That differs by up to 15.
        assert (levels := difference(found, wanted)) < (16 if is_framed else 4), levels
        pixels = np.asarray(found.convert("RGBA"))
        assert not pixels[pixels[..., 3] == 0].any()


def assert_describes(segmenter, photo, heads):
    """Each head is a mapping."""
    expected = _heads(segmenter, photo)
    assert len(heads) == len(expected)
    for found, wanted in zip(heads, expected, strict=True):
        assert np.allclose(found["box"], wanted.box, atol=1 + 0.15 * wanted.frame.unit)
        assert np.allclose(found["eyes"], wanted.eyes, atol=0.06 * wanted.frame.unit)
        assert np.allclose((found["score"], found["confidence"]), (wanted.score, wanted.confidence), atol=0.015)
        assert set(found["flags"]) == wanted.flags
