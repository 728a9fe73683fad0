"""Finds the photo that an annotation names, as another computer may have spelt it."""

import os
from functools import lru_cache
from pathlib import Path, PureWindowsPath

from headseg_runtime.support.files import PHOTO_SUFFIXES, folded


def find_photo(annotation: Path, stated: str | None) -> Path | None:
    # Windows paths take both kinds of slash.
    named = PureWindowsPath(stated or "")
    as_stated, beside = annotation.parent / named.as_posix(), annotation.parent / named.name
    for candidate in (beside, as_stated) if named.anchor else (as_stated, beside):
        if os.path.isfile(candidate):  # noqa: PTH113 (pathlib raises for an overlong name)
            return candidate
    by_stem = _photos_by_stem(annotation.parent, annotation.parent.stat().st_mtime_ns)
    for photo in by_stem.get(folded(named.stem), []):
        if folded(photo.name) == folded(named.name):
            return photo
    # The pair was renamed, or the photo converted.
    namesakes = by_stem.get(folded(annotation.stem), [])
    return namesakes[0] if len(namesakes) == 1 else None


@lru_cache(maxsize=8)
def _photos_by_stem(folder: Path, changed: int) -> dict[str, list[Path]]:
    photos: dict[str, list[Path]] = {}
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() in PHOTO_SUFFIXES:
            photos.setdefault(folded(path.stem), []).append(path)
    return photos
