"""Small clips with exact truth, made from the photos of the tests."""

from functools import cache

import cv2
import numpy as np
from PIL import Image, ImageSequence

from benchmarks.staging import Actor, placed, staged
from tests.london import PHOTOS, labelled

SIZE = (320, 240)


@cache
def actor(number="041", cloth=(60, 80, 120)):
    rgb, [truth] = labelled(PHOTOS / f"front/london-{number}-front.jpg")
    return Actor(rgb, truth.mask * np.uint8(255), truth.frame, cloth)


def wall(seed=0):
    patches = np.random.default_rng(seed).integers(90, 240, (9, 12, 3), np.uint8)
    return cv2.resize(patches, (640, 480), interpolation=cv2.INTER_CUBIC)


def at(x, y=100, unit=30, speed=0):
    return lambda number: placed(x + speed * number, y, unit)


def clip(*cast, count=12, size=SIZE, seed=0, **options):
    return list(staged(cast, wall(seed), size, count, **options))


def animation(path, staged, **options):
    first, *others = (Image.fromarray(frame.rgb) for frame in staged)
    first.save(path, save_all=True, append_images=others, **options)
    return path


def frames_of(path):
    """Each frame of an animation as RGBA, and its milliseconds."""
    with Image.open(path) as image:
        return [(np.asarray(frame.convert("RGBA")), frame.info["duration"]) for frame in ImageSequence.Iterator(image)]
