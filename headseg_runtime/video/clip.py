"""A clip as a row of timed frames, whichever kind of file it comes from."""

from collections.abc import Generator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from ..errors import HeadsegError, PhotoError
from ..image.photo import Photo

MOVIE_SUFFIXES = frozenset(
    ".mp4 .m4v .mov .webm .mkv .avi .3gp .mpg .mpeg .ts .mts .m2ts .wmv .flv .ogv .mxf".split()  # noqa: SIM905
)


class Moment(NamedTuple):
    """When a frame is shown, in seconds."""

    start: Fraction
    duration: Fraction

    @property
    def end(self) -> Fraction:
        return self.start + self.duration


@dataclass(frozen=True)
class Clip:
    frames: Generator[tuple[Photo, Moment]]
    """Upright and in sRGB. Each starts later than the one before."""
    count: int
    """Of the frames, roughly."""
    rate: Fraction
    """The usual frames a second."""
    tick: Fraction
    """In seconds: every frame starts at a multiple of this."""
    sound: Path | None = None
    """The file, if it has any."""


def cut_off(frames: int, last: Moment | None, reason: str = "cut off or damaged") -> PhotoError:
    if last is None:
        return PhotoError(f"{reason}; not one frame could be read")
    return PhotoError(f"{reason} after {frames} frame{'s' * (frames > 1)}, at {float(last.end):.2f} s")


def require_pyav() -> None:
    try:
        import av  # noqa: F401
    except ImportError:
        raise HeadsegError("video files need the `video` extra: pip install 'headseg[video]'") from None
