"""Tells cutouts, masks and overlays from photos, and headseg's files from a person's."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from ..errors import AnnotationError, PhotoError
from ..image.photo import Photo, opened_image, read_photo
from ..labelme.writer import DRAFT_FLAG
from ..support import limits
from ..support.files import folded, read_limited
from ..video.clip import MOVIE_SUFFIXES
from ..video.reading import comment_of
from .encoding import MARK, NUMBER_KEY

OUTLINE_COLOR, EYE_COLOR = (0, 255, 120), (0, 200, 255)
_MARKED_SUFFIXES = (".png", ".webp", ".jpg", ".jpeg", ".gif")
# No photo has this share of its pixels in four flat tones. A soft mask has most of them in two.
_FLAT = 0.9


def is_marked(file: Path | bytes) -> bool:
    """Whether headseg wrote it. This reads the header alone."""
    return MARK in _mark_of(file)


def number_in_mark(file: Path) -> int | None:
    if os.path.isdir(file) and holds_only_frames(file):  # noqa: PTH112 (pathlib raises for an overlong name)
        file = next(file.iterdir(), file)
    found = os.path.isfile(file) and re.search(NUMBER_KEY + rb'="(\d{1,9})"', _mark_of(file))  # noqa: PTH113 (pathlib raises for an overlong name)
    return int(found[1]) if found else None


def is_replaceable(file: Path) -> bool:
    """Whether this file holds no work of a person's: it is a marked picture, a draft as it was written, or empty."""
    if not file.is_file():
        return False
    return not file.stat().st_size or (_is_untouched_draft(file) if file.suffix.lower() == ".json" else is_marked(file))


def holds_only_frames(folder: Path) -> bool:
    """Whether it is a clip's pictures as headseg wrote them, and nothing else."""
    is_folder = folder.is_dir() and not folder.is_symlink()
    return is_folder and all(file.stem.isdecimal() and is_marked(file) for file in folder.iterdir())


def _is_untouched_draft(file: Path) -> bool:
    """labelme indents what it saves, which gives away a corrected draft whose flag is still ticked."""
    try:
        data = read_limited(file, limits.ANNOTATION_BYTES, AnnotationError)
        return b"\n" not in data and json.loads(data)["flags"][DRAFT_FLAG] is True
    except AnnotationError, ValueError, LookupError, TypeError, RecursionError:
        return False


def _mark_of(file: Path | bytes) -> bytes:
    """What would hold it: a picture's XMP, or the comment of a GIF or a video."""
    if isinstance(file, Path) and file.suffix.lower() in MOVIE_SUFFIXES:
        return comment_of(file)
    if isinstance(file, Path) and file.suffix.lower() not in _MARKED_SUFFIXES:
        return b""
    try:
        with opened_image(file, "") as image:
            return image.info.get("comment" if image.format == "GIF" else "xmp", b"")
    except PhotoError:
        return b""  # whoever decodes it will say what is wrong


def result_kind(photo: Photo) -> str | None:
    """What a picture without the mark seems to be, if it is no photo: other tools and `Image.save` leave none."""
    step = max(min(photo.size) // 128, 1)
    colors = photo.colors[::step, ::step].reshape(-1, 3).astype(np.int32) @ (1 << 16, 1 << 8, 1)
    if photo.opacity is not None and (photo.opacity[::step, ::step] == 0).mean() > 0.05:
        return "cutout"
    tones, counts = np.unique(colors, return_counts=True)
    if len(tones) <= 256 and np.sort(counts)[-4:].sum() > _FLAT * len(colors) and len(tones) > 1 and tones[0] == 0:
        return "mask"
    # An overlay dims all but the head, and has dots of one exact colour and a smoothed line.
    is_dimmed = photo.colors[:, [0, -1]].max(axis=(0, 2)).min() < 128
    marks = ((EYE_COLOR, EYE_COLOR), (np.subtract(OUTLINE_COLOR, 60), np.add(OUTLINE_COLOR, 40)))
    return "overlay" if is_dimmed and all(cv2.inRange(photo.colors, *between).any() for between in marks) else None


def is_result(path: Path) -> bool:
    """By the mark or, for a PNG, by its pixels."""
    try:
        return is_marked(path) or (path.suffix.lower() == ".png" and result_kind(read_photo(path)) is not None)
    except PhotoError:
        return False


def without_results(files: Iterable[Path]) -> list[Path]:
    """Pixels are consulted only beside a namesake, since a photo may well have a clear background."""
    files, namesakes = list(files), defaultdict(list)
    for file in files:
        namesakes[folded(file.with_suffix(""))].append(file)

    def is_derived(file: Path) -> bool:
        beside = len(namesakes[folded(file.with_suffix(""))]) > 1 or file.with_suffix("").is_file()
        return is_result(file) if beside else is_marked(file)

    return [file for file in files if not is_derived(file)]
