"""Sorts a folder's pictures into photos, masks and previews, by what they show and then by their names."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from headseg_runtime.errors import PhotoError
from headseg_runtime.image.photo import opened_image

from ..annotation.photo_lookup import PHOTO_FOLDER, affixes_of

_PREVIEW = re.compile(r"viz|visual|overlay|preview|blend|(^|[^a-z])vis([^a-z]|$)", re.IGNORECASE)
_INSTANCES = re.compile(r"object|instance", re.IGNORECASE)
_SAMPLES, _SIDE = 3, 96


@dataclass(frozen=True)
class Pictures:
    photos: list[Path]
    masks: list[Path]


def sorted_pictures(files: Iterable[Path], root: Path) -> Pictures:
    """Files that share a folder, an ending and an extension are of one kind, so a few stand for all."""
    kinds = defaultdict(list)
    for file in files:
        kinds[file.parent, affixes_of(file)[1], file.suffix.lower()].append(file)
    found: dict[str, list[Path]] = defaultdict(list)
    for (folder, ending, _), alike in kinds.items():
        words = f"{folder.relative_to(root) if folder.is_relative_to(root) else folder.name}/{ending}"
        looks = [_look(file) for file in alike[:_SAMPLES]]
        look = max(looks, key=looks.count)
        if look != "photo" and not _PREVIEW.search(words):
            found["instances" if _INSTANCES.search(words) else look] += alike
        elif not _PREVIEW.search(words):
            found["named photo" if any(map(PHOTO_FOLDER.fullmatch, Path(words).parts)) else "photo"] += alike
    masks = found["mask"] or found["instances"] or found["cutout"]
    photos = found["named photo"] or found["photo"]
    if not photos:  # they may be drawings, as flat as their masks
        photos = [file for file in masks if PHOTO_FOLDER.fullmatch(file.parent.name) and not affixes_of(file)[1]]
        photos = photos if len(photos) < len(masks) else []
    return Pictures(photos, sorted(set(masks) - set(photos)))


def _look(file: Path) -> str:
    try:
        with opened_image(file, file.name) as image:
            if image.mode in ("1", "I", "I;16", "F"):
                return "mask"
            pixels = np.asarray(image.resize((_SIDE, _SIDE), Image.Resampling.NEAREST).convert("RGBA"), np.int16)
    except PhotoError:
        return "mask" if file.suffix.lower() == ".png" else "photo"  # whoever decodes it will say what is wrong
    # Apart from its commonest tone, a mask is mostly flat, and a photo is not.
    is_flat = np.abs(np.diff(pixels, axis=1)).max(axis=2) <= 1
    tones = pixels[:, 1:] // 32 @ (512, 64, 8, 1)
    on_subject = tones != np.bincount(tones.ravel()).argmax()
    if is_flat.mean() > 0.6 and (on_subject.mean() < 0.03 or is_flat[on_subject].mean() > 0.4):
        return "mask"
    return "cutout" if (pixels[..., 3] < 128).mean() > 0.05 else "photo"
