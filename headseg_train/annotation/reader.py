"""One labelme file with its photo."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from headseg_runtime.bundle.archive import digest_of
from headseg_runtime.detect.detector import EyeLocator
from headseg_runtime.errors import HeadsegError
from headseg_runtime.image import geometry
from headseg_runtime.image.photo import Photo, check_size, decode_photo, read_photo_bytes
from headseg_runtime.image.pyramid import Pyramid
from headseg_runtime.results.labelme_writer import DRAFT_FLAG
from headseg_runtime.support.files import files_under

from ..errors import AnnotationError
from ..settings import LabelSettings
from .document import read_document
from .drawing import decode_base64
from .heads import LabelledHead, heads_of
from .photo_lookup import find_photo


def annotation_files(source: Path) -> list[Path]:
    if source.is_file():
        return [source]
    if not source.is_dir():
        raise AnnotationError(f"there is no folder {source}; `headseg-train init DIR` starts a project")
    files = files_under(source, {".json"})
    # The store may lie inside the folder, as after `build .`, and its records are JSON too.
    stores = [file.parent.with_name("bundles") for file in files if file.match("versions/00000001.json")]
    records = {store.with_name(name) for store in stores if store.is_dir() for name in ("versions", "aliases", "names")}
    files = [file for file in files if records.isdisjoint(file.parents)] if records else files
    if not files:
        raise AnnotationError(f"{source} holds no labelme files; `headseg-train import` converts other formats")
    return files


class Annotation:
    """Making one reads both files; only `decode` does real work."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.document = read_document(path)
        self.photo_path = None if self.document.image_data else find_photo(path, self.document.image_path)
        self.photo_bytes = None
        with self._naming_the_file():
            if self.document.image_data:
                self.photo_bytes = decode_base64(self.document.image_data, "imageData")
            elif self.photo_path:
                self.photo_bytes = read_photo_bytes(self.photo_path)
        self.photo_digest = None if self.photo_bytes is None else digest_of(self.photo_bytes)
        self.is_draft = self.document.has_flag(DRAFT_FLAG)

    def decode(self, labels: LabelSettings) -> tuple[Photo | None, list[LabelledHead]]:
        with self._naming_the_file():
            photo = None
            if self.photo_bytes is not None:
                name = self.photo_path.name if self.photo_path else "imageData"
                # labelme shows embedded bytes as they are, and turns only a file upright.
                photo = decode_photo(self.photo_bytes, name, turn_upright=self.photo_path is not None)
            return photo, heads_of(self.document.shapes, self._size(photo), labels)

    def with_eyes(self, head: LabelledHead, photo: Photo | None, locator: EyeLocator | None) -> LabelledHead:
        if head.eyes is not None:
            return head
        eyes = None if photo is None or locator is None else eyes_in(head.mask, photo, locator)
        if eyes is None:
            reason = "no photo to find them in" if photo is None else "none were found in the head"
            reason = reason if locator or photo is None else "no base bundle with a locator to find them"
            raise AnnotationError(f"{self.path}: no eyes are marked, and {reason}; add two points labelled `eye`")
        return replace(head, eyes=eyes)

    def _size(self, photo: Photo | None) -> tuple[int, int]:
        document = self.document
        if photo:
            stated = (document.width or photo.size[0], document.height or photo.size[1])
            if stated != photo.size:
                raise AnnotationError(
                    f"it was drawn on {stated[0]} x {stated[1]} pixels, but the photo has "
                    f"{photo.size[0]} x {photo.size[1]}; restore that photo, or redraw"
                )
            return photo.size
        # With no size at all, leave room around the shapes.
        far = np.max([(1, 1), *(point for shape in document.shapes for point in shape.points)], axis=0)
        size = (document.width or int(1.5 * far[0]), document.height or int(1.5 * far[1]))
        check_size(size)
        return size

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except HeadsegError as error:
            raise AnnotationError("\n".join(f"{self.path}: {line}" for line in str(error).split("\n"))) from error


def eyes_in(mask: np.ndarray, photo: Photo, locator: EyeLocator) -> np.ndarray | None:
    """Looks at this head alone, since the photo may show a larger one."""
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    margin = max(len(rows), len(columns)) // 5
    top, left = max(rows[0] - margin, 0), max(columns[0] - margin, 0)
    window = np.s_[top : rows[-1] + margin + 1, left : columns[-1] + margin + 1]
    alone = np.where(mask[window][..., None], photo.image[window], np.uint8(128))
    for picture in (photo.image[window], alone):
        eyes = locator.locate(Pyramid(np.ascontiguousarray(picture)))
        # The bridge of the nose, since the eyes themselves may be holes.
        if eyes is not None and geometry.sample(mask[window].astype(np.uint8), eyes.mean(axis=0)[None, None]).all():
            return eyes + np.array([left, top])
    return None
