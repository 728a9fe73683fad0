"""One result of a clip while it is written. It has a hidden name until the whole clip is done."""

import shutil
import uuid
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Protocol

from PIL import Image, ImageOps

from ..choices import FileFormat, Format, Output
from ..video.animation_writers import GifWriter, WebpWriter
from ..video.clip import Clip, Moment
from .encoding import mark, on_white
from .outputs import encoded_as


class _Writer(Protocol):
    def write(self, picture: Image.Image, moment: Moment) -> None: ...

    def finish(self) -> None: ...

    def close(self) -> None:
        """Whether it has finished or not."""


class _FolderWriter:
    """Each picture bears the number of its frame in the clip, from 0."""

    def __init__(self, path: Path, suffix: str, encode: Callable[[Image.Image], bytes], first: int) -> None:
        self._path, self._suffix, self._encode, self._next = path, suffix, encode, first
        path.mkdir()

    def write(self, picture: Image.Image, moment: Moment) -> None:
        (self._path / f"{self._next:06}{self._suffix}").write_bytes(self._encode(picture))
        self._next += 1

    def finish(self) -> None: ...

    def close(self) -> None: ...


class Reel:
    def __init__(
        self,
        target: Path,
        output: Output,
        file_format: FileFormat,
        clip: Clip,
        track: int | None,
        first: int,
        start: Fraction,
    ) -> None:
        """A result with a `track` begins at the frame `first`, and `start` seconds into the clip."""
        self.target, self._format = target, file_format
        self._partial = target.with_name(f".{uuid.uuid4().hex}.partial")
        self._form: tuple[tuple[int, int], str] | None = None
        self._writer: _Writer | None
        target.parent.mkdir(parents=True, exist_ok=True)
        if file_format.is_movie:
            from ..video.movie_writer import MovieWriter

            comment = mark(track).decode()
            self._writer = MovieWriter(self._partial, file_format, clip, comment, start=start if track else None)
        elif file_format is FileFormat.gif:
            self._writer = GifWriter(self._partial, mark(track))
        else:
            encode = partial(encoded_as, output, file_format=Format(file_format), number=track)
            if file_format.is_folder:
                self._writer = _FolderWriter(self._partial, file_format.suffix, encode, first)
            else:
                self._writer = WebpWriter(self._partial, encode)

    def write(self, picture: Image.Image, moment: Moment) -> None:
        assert self._writer
        picture = on_white(picture) if self._format is FileFormat.mp4 else picture
        if not self._format.is_folder:
            # Only the pictures of a folder may differ, as the pages of a TIFF do.
            size, mode = self._form = self._form or (picture.size, picture.mode)
            picture = picture if picture.mode == mode else picture.convert(mode)
            picture = picture if picture.size == size else ImageOps.pad(picture, size)
        self._writer.write(picture, moment)

    def finish(self) -> None:
        """Also frees its encoder."""
        assert self._writer
        self._writer.finish()
        self._writer.close()
        self._writer = None

    def publish(self) -> None:
        if self.target.is_dir():
            remove(self.target)
        self._partial.replace(self.target)

    def discard(self) -> None:
        """Does nothing once it is published."""
        try:
            if self._writer:
                self._writer.close()
        finally:
            remove(self._partial)


def remove(result: Path) -> None:
    if result.is_dir() and not result.is_symlink():
        shutil.rmtree(result)
    else:
        result.unlink(missing_ok=True)
