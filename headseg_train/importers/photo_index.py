"""Finds photos by the names that other tools gave them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from headseg_runtime.support.files import PHOTO_SUFFIXES, folded

from ..errors import AnnotationError

# Label Studio puts this before the name of an uploaded file.
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")


def stem_of(name: str) -> str:
    """Without a photo's extension, or two, as in `a.jpg.png`."""
    path = PureWindowsPath(name)
    while path.suffix.lower() in PHOTO_SUFFIXES:
        path = path.with_suffix("")
    return path.name


class PhotoIndex:
    def __init__(self, photos: Iterable[Path]) -> None:
        self._by_stem = defaultdict(list)
        for photo in photos:
            self._by_stem[folded(stem_of(photo.name))].append(photo)

    def stem_for(self, name: str) -> str:
        """Without the prefix of an upload, where the photo itself has none."""
        stem = stem_of(name)
        bare = _UPLOAD_PREFIX.sub("", stem)
        return bare if folded(stem) not in self._by_stem and folded(bare) in self._by_stem else stem

    def find(self, name: str) -> Path | None:
        namesakes = self._by_stem.get(folded(self.stem_for(name)), [])
        named = PureWindowsPath(folded(name))

        def likeness(photo: Path) -> tuple[int, bool]:
            pairs = zip(reversed(named.parent.parts), reversed(photo.parent.parts), strict=False)
            return sum(ours == folded(theirs) for ours, theirs in pairs), photo.suffix.casefold() == named.suffix

        ranked = sorted(namesakes, key=likeness, reverse=True)
        if len(ranked) > 1 and likeness(ranked[0]) == likeness(ranked[1]):
            raise AnnotationError(f"{name} could be {ranked[0]} or {ranked[1]}; give one folder with --images")
        return ranked[0] if ranked else None
