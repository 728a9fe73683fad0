"""Finds a photo by the name that an annotation or another tool gave it. A doubt is an error."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from headseg_runtime.errors import AnnotationError
from headseg_runtime.results.recognising import is_marked, is_result
from headseg_runtime.support.files import PHOTO_SUFFIXES, folded

PHOTO_FOLDER = re.compile(r"(jpeg)?images?|imgs?|photos?|pictures?|celeba-hq-img", re.IGNORECASE)
# Label Studio puts this before the name of an uploaded file.
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}(-|__)")
_WORD = (
    "(?:masks?|labels?|seg(?:m|mentation)?|gt|alpha|matte|class(?:es)?|objects?|instances?|ids?|colou?r|vi[sz]|overlay"
    "|preview|org|orig(?:inal)?|img|image|photo|rgb|raw|head|face|skin|hair|hat|neck)"
)
_AFFIXES_ALONE = re.compile(rf"{_WORD}([-_. ]{_WORD})*", re.IGNORECASE)
_AFFIXED = re.compile(
    rf"(?P<before>{_WORD}[-_. ])?(?P<subject>.*?)(?P<after>([-_. ]{_WORD})+)?", re.IGNORECASE | re.DOTALL
)


class MissingPhotoError(AnnotationError):
    """No file has the photo's name, nor one like it."""


def stem_of(name: str) -> str:
    """Without a photo's extension, or two, as in `a.jpg.png`."""
    path = PureWindowsPath(name)
    while path.suffix.lower() in PHOTO_SUFFIXES:
        path = path.with_suffix("")
    return path.name


def affixes_of(file: Path) -> tuple[str, str]:
    """Whom a picture is of, and the words that say what kind it is: `a` and `mask` for `a_mask.png` or `a/mask.png`."""
    stem = stem_of(file.name)
    if _AFFIXES_ALONE.fullmatch(stem):
        return file.parent.name or stem, stem.lower()
    found = _AFFIXED.fullmatch(stem)
    assert found
    return found["subject"], (found["after"] or found["before"] or "").strip("-_. ").lower()


class PhotoIndex:
    def __init__(self, files: Iterable[Path]) -> None:
        self._by_stem = defaultdict(list)
        self._by_upload_stem = defaultdict(list)
        self._by_subject = defaultdict(list)
        for file in files:
            self._by_subject[folded(affixes_of(file)[0])].append(file)
            self._by_stem[folded(stem_of(file.name))].append(file)
            self._by_upload_stem[_as_uploaded(stem_of(file.name))].append(file)

    def find(self, name: str, *, by_stem: bool = False, also: Iterable[str] = ()) -> Path:
        """`by_stem` is for the name of a mask or a text file. Files with the stems in `also` are named in a refusal."""
        named = PureWindowsPath(folded(_path_in(name)))
        namesakes = self._namesakes(name, by_stem)
        ending = named.suffix
        fitting = [file for file in namesakes if by_stem or not ending or file.suffix.casefold() == ending]
        photos = [file for file in fitting if not is_result(file)]

        def shared_folders(photo: Path) -> int:
            """Those at the same place count for more than those that lie elsewhere in its path."""
            theirs = list(map(folded, photo.parent.parts))
            in_step = zip(reversed(named.parent.parts), reversed(theirs), strict=False)
            return sum(ours == other for ours, other in in_step) + len(set(named.parent.parts) & set(theirs))

        nearest = max(map(shared_folders, photos), default=0)
        match [photo for photo in photos if shared_folders(photo) == nearest]:
            case [photo]:
                return photo
            case [_, _, *_] as several:
                raise AnnotationError(f"the photo {name} could be {_listed(several)}; keep one, or give --images")
        if others := list(dict.fromkeys([*namesakes, *(file for stem in also for file in self._namesakes(stem))])):
            kinds = [f"{file} (a cutout, mask or overlay)" if is_result(file) else file for file in others]
            raise AnnotationError(
                f"the photo {name} is not there, and {_listed(kinds)} "
                "is no proof of being it; restore it, or name the right file"
            )
        raise MissingPhotoError(f"the photo {name} is not there")

    def stem_for(self, name: str, *, by_stem: bool) -> str:
        """The photo's own, if a tool changed it."""
        photo = next(iter(self._namesakes(name, by_stem)), None)
        subject = affixes_of(photo or Path(name))[0]
        if photo and not _AFFIXES_ALONE.fullmatch(photo.stem):
            return stem_of(photo.name)
        return subject if by_stem else stem_of(_path_in(name))

    def _namesakes(self, name: str, by_subject: bool = False) -> list[Path]:
        """By the name as it stands or, failing that, as it was before a tool changed it."""
        stem = stem_of(_path_in(name))
        return (
            self._by_stem.get(folded(stem_of(name)))
            or self._by_upload_stem.get(_as_uploaded(stem))
            or self._by_upload_stem.get(_as_uploaded(_UPLOAD_PREFIX.sub("", stem)))
            or self._by_subject.get(folded(affixes_of(Path(name))[0]) if by_subject else "", [])
        )


def photo_of(annotation: Path, stated: str) -> tuple[Path, bool]:
    """The photo that a labelme file names, and whether it lies where the file says."""
    # Windows paths take both kinds of slash.
    named, folder = PureWindowsPath(stated), annotation.parent
    as_stated = folder / named.as_posix()
    # A folder that was copied elsewhere means its own photos, even while the first copy's are still there.
    for place in (folder / named.name, as_stated) if named.anchor else (as_stated,):
        if os.path.isfile(place) and not is_marked(place):  # noqa: PTH113 (pathlib raises for an overlong name)
            return place, place == as_stated
    try:
        return _index_around(folder, folder.stat().st_mtime_ns).find(stated, also=[annotation.stem]), False
    except MissingPhotoError as error:
        raise MissingPhotoError(f'{error}; restore it, or set "imagePath" to null to use the outline alone') from error


def photo_folders_beside(folder: Path) -> list[Path]:
    """Such as `images` beside `labels`, and `images/train` beside `labels/train`."""
    folder = folder.resolve()
    found = []
    for parent, inner in ((folder.parent, ""), (folder.parent.parent, folder.name)):
        if os.access(parent, os.R_OK):
            found += [path / inner for path in sorted(parent.iterdir()) if PHOTO_FOLDER.fullmatch(path.name)]
    return [path for path in dict.fromkeys(found) if path != folder and path.is_dir()]


@lru_cache(maxsize=8)
def _index_around(folder: Path, changed: int) -> PhotoIndex:
    files = (file for place in (folder, *photo_folders_beside(folder)) for file in sorted(place.iterdir()))
    return PhotoIndex(file for file in files if file.suffix.lower() in PHOTO_SUFFIXES)


def _path_in(name: str) -> str:
    """Of a URL, or of Label Studio's `/data/local-files/?d=PATH`."""
    return unquote(name.partition("?d=")[2] or (name.partition("?")[0] if "://" in name else name))


def _as_uploaded(stem: str) -> str:
    """Django, and so Label Studio, turns an upload's spaces into underscores and drops its other punctuation."""
    return re.sub(r"[^-\w.]", "", folded(stem).strip().replace(" ", "_"))


def _listed(files: Iterable[object]) -> str:
    return " or ".join(map(str, files))
