"""The face crops, backgrounds, negatives, mattes and unlabelled photos that [training] names."""

import csv
import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

import numpy as np

from headseg_runtime.errors import ArgumentError, SettingsError
from headseg_runtime.image import geometry
from headseg_runtime.image.photo import read_photo, read_photo_bytes
from headseg_runtime.image.points import checked_eyes
from headseg_runtime.image.pyramid import Pyramid
from headseg_runtime.support.digests import digest_of
from headseg_runtime.support.files import PHOTO_SUFFIXES, files_under
from headseg_runtime.support.limits import ANNOTATION_BYTES

from ..settings import TrainingSettings
from ..text_files import read_text, rows_under

_EYE_COLUMNS = ("right_eye_x", "right_eye_y", "left_eye_x", "left_eye_y")
_LONGEST_SIDE = 512


@dataclass(frozen=True)
class ExtraPhoto:
    digest: str
    path: Path
    eyes: tuple[float, ...] = ()

    def load(self) -> tuple[np.ndarray, np.ndarray]:
        """The picture, shrunk to what training needs, and the eyes in it if it has any."""
        photo = read_photo(self.path)
        try:
            eyes = checked_eyes(self.eyes, photo.size) if self.eyes else np.empty((0, 2))
        except ArgumentError as error:
            raise SettingsError(f"{self.path}: {error}") from error
        step = max(max(photo.size) / _LONGEST_SIDE, 1)
        width, height = (max(int(side / step), 1) for side in photo.size)
        return photo.warp(geometry.scaling(step), (width, height)), eyes / step


@dataclass(frozen=True)
class ExtraPhotos:
    """Each list is in the order of its digests, so that names do not matter."""

    faces: tuple[ExtraPhoto, ...] = ()
    backgrounds: tuple[ExtraPhoto, ...] = ()
    mattes: dict[str, ExtraPhoto] = field(default_factory=dict)
    """By the stem of the annotation whose head each one shows."""
    negatives: tuple[ExtraPhoto, ...] = ()
    """Animals and things that are no person's head."""
    unlabelled: tuple[ExtraPhoto, ...] = ()
    guide: tuple[str, ...] = ()
    """What labels those: the name of its encoder, or the digests of the files in its folder."""

    @classmethod
    def named_in(cls, settings: TrainingSettings, annotated: Collection[str | None] = ()) -> ExtraPhotos:
        """Photos whose digests are `annotated` never count as unlabelled, or the hold-out would be learnt too."""
        faces = _face_crops(settings.faces) if settings.faces else []
        backgrounds, negatives = (
            [_identified(path) for path in _photos_in(getattr(settings, key), key) if not is_skipped(path, settings)]
            for key in ("backgrounds", "negatives")
        )
        mattes = {path.stem: _identified(path) for path in _photos_in(settings.mattes, "mattes")}
        more = map(_identified, _photos_in(settings.unlabelled, "unlabelled"))
        unlabelled = _in_order(photo for photo in more if photo.digest not in annotated)
        guide = _model_identity(settings.guide) if unlabelled else ()
        return cls(_in_order(faces), _in_order(backgrounds), mattes, _in_order(negatives), unlabelled, guide)

    @property
    def of_people(self) -> tuple[ExtraPhoto, ...]:
        """Those that a test set might share."""
        return self.faces + self.unlabelled

    def identity(self) -> list[object]:
        kinds = (self.faces, self.backgrounds, self.negatives, _in_order(self.mattes.values()), self.unlabelled)
        return [*([(photo.digest, photo.eyes) for photo in photos] for photos in kinds), self.guide]

    def load_backgrounds(self) -> list[Pyramid]:
        return [Pyramid(photo.load()[0]) for photo in self.backgrounds]

    def load_negatives(self) -> list[Pyramid]:
        return [Pyramid(photo.load()[0]) for photo in self.negatives]


def read_matte(matte: ExtraPhoto, size: tuple[int, int]) -> np.ndarray:
    """RGBA, for a photo of this size."""
    photo = read_photo(matte.path)
    if photo.opacity is None or photo.size != size:
        raise SettingsError(
            f"{matte.path}: a matte must have transparency, and its photo's size of {size[0]} x {size[1]}"
        )
    return np.dstack([photo.colors, photo.opacity])


def is_skipped(background: Path, settings: TrainingSettings) -> bool:
    return any(background.match(pattern) for pattern in settings.skip_backgrounds if pattern)


def _photos_in(folder: Path | None, key: str) -> list[Path]:
    paths = files_under(folder, PHOTO_SUFFIXES) if folder else []
    if folder and not paths:
        raise SettingsError(f"training.{key}: {folder} holds no photos")
    return paths


def _model_identity(name: str) -> tuple[str, ...]:
    files = files_under(Path(name), {".json", ".safetensors", ".bin"}) if Path(name).is_dir() else []
    return tuple(digest_of(file.read_bytes()) for file in files) or (name,)


def _in_order(photos: Iterable[ExtraPhoto]) -> tuple[ExtraPhoto, ...]:
    return tuple(sorted(photos, key=lambda photo: (photo.digest, photo.eyes)))


def _identified(path: Path, eyes: tuple[float, ...] = ()) -> ExtraPhoto:
    return ExtraPhoto(digest_of(read_photo_bytes(path)), path, eyes)


def _face_crops(folder: Path) -> list[ExtraPhoto]:
    table = folder / "eyes.csv"
    header = ("file", *_EYE_COLUMNS)
    try:
        rows = rows_under(header, read_text(table, ANNOTATION_BYTES, SettingsError))
    except csv.Error as error:
        raise SettingsError(f"{table}: not valid CSV: {error}") from error
    if not rows:
        raise SettingsError(f"{table}: must have rows under the columns {','.join(header)}")
    crops = []
    for name, *cells in rows:
        try:
            # Many spreadsheets write a decimal comma.
            eyes = tuple(float(cell.replace(",", ".")) for cell in cells)
        except ValueError:
            eyes = (math.nan,)
        if not all(map(math.isfinite, eyes)):
            raise SettingsError(f"{table}: the eyes of {name!r} must be four numbers, not {cells}")
        crops.append(_identified(folder / PureWindowsPath(name).as_posix(), eyes))
    return crops
