"""Tells clips from photos, and reads them. Animations and TIFFs of several pages need only Pillow."""

import itertools
from collections.abc import Generator
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

from PIL import ExifTags, Image

from ..errors import PhotoError
from ..image.photo import Photo, opened_image, read_photo
from .clip import MOVIE_SUFFIXES, Clip, Moment, cut_off, require_pyav

_ANIMATED_SUFFIXES = frozenset({".gif", ".webp", ".png", ".avif", ".tif", ".tiff"})
# In milliseconds. Browsers show a frame for the second of these if it asks for the first or less, or for nothing.
_TOO_SHORT, _USUAL = 10, 100
# TIFF's tag for the kind of a page has these bits for a thumbnail and for a mask.
_NO_PAGE = 0b101


def is_clip(path: Path) -> bool:
    """By its ending and, for a picture, its header."""
    if path.suffix.lower() not in _ANIMATED_SUFFIXES or not path.is_file():
        return path.suffix.lower() in MOVIE_SUFFIXES
    try:
        with opened_image(path, "") as image:
            return image.format != "MPO" and getattr(image, "is_animated", False) and _has_second_frame(image)
    except PhotoError:
        return False  # whoever decodes it will say what is wrong


def open_clip(path: Path) -> Clip:
    """Its errors do not name the file."""
    if not path.is_file():
        raise PhotoError("not a file" if path.exists() else "No such file or directory")
    if path.suffix.lower() in MOVIE_SUFFIXES:
        require_pyav()
        from .movie_reader import open_movie

        return open_movie(path)
    count, rate = 0, Fraction(1000, _USUAL)
    # Of a damaged file, the frames will say how far they go.
    with suppress(PhotoError), opened_image(path, "") as image:
        image.load()
        rate, count = 1 / _duration(image), getattr(image, "n_frames", 1)
    return Clip(_animation(path), count, rate, Fraction(1, 1000))


def comment_of(movie: Path) -> bytes:
    require_pyav()
    from .movie_reader import tags_of

    return tags_of(movie).get("comment", "").encode(errors="replace")


def _animation(path: Path) -> Generator[tuple[Photo, Moment]]:
    count, moment = 0, None
    try:
        with opened_image(path, "") as image:
            for _ in _frames_of(image):
                photo = read_photo(image.copy())
                count, moment = count + 1, Moment(moment.end if moment else Fraction(0), _duration(image))
                yield Photo(photo.srgb, opacity=photo.opacity), moment
    except PhotoError as error:
        raise cut_off(count, moment) from error


def _frames_of(image: Image.Image) -> Generator[None]:
    """Moves the image to each of them in turn."""
    for number in itertools.count():
        try:
            image.seek(number)
        except EOFError:
            return
        if image.format != "TIFF" or not image.getexif().get(ExifTags.Base.NewSubfileType, 0) & _NO_PAGE:
            yield


def _has_second_frame(image: Image.Image) -> bool:
    return image.format != "TIFF" or len(list(itertools.islice(_frames_of(image), 2))) > 1


def _duration(image: Image.Image) -> Fraction:
    milliseconds = round(image.info.get("duration") or 0)
    return Fraction(milliseconds if milliseconds > _TOO_SHORT else _USUAL, 1000)
