"""What every format is read into."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from headseg_runtime.errors import AnnotationError
from headseg_runtime.image.photo import check_size


@dataclass(frozen=True)
class Region:
    label: str
    kind: Literal["polygon", "point", "mask"]
    data: np.ndarray
    """Points (n, 2), or a boolean mask of the drawing's size."""
    group: int | None = None

    @property
    def has_area(self) -> bool:
        return bool(self.data.any()) if self.kind == "mask" else len(self.data) > 2


@dataclass(frozen=True)
class Drawing:
    size: tuple[int, int]
    """Of the picture that was drawn on, which may be the photo at another scale or before its EXIF turn."""
    regions: list[Region]
    unused_classes: Sequence[str] = ()


@dataclass(frozen=True)
class Item:
    photo_name: str
    read: Callable[[], Drawing]
    own_files: tuple[Path, ...] = ()
    """Masks, which must not be taken for photos."""


@contextmanager
def well_formed(where: object, format_name: str) -> Iterator[None]:
    """Readers index into a file's structure freely; this names what they did not find."""
    try:
        yield
    except KeyError as error:
        raise AnnotationError(f"{where}: not valid {format_name}: {error} is missing") from error
    except (TypeError, ValueError, IndexError, AttributeError, OverflowError) as error:
        raise AnnotationError(f"{where}: not valid {format_name}: {error}") from error


def checked_size(width: object, height: object) -> tuple[int, int]:
    size = (int(float(str(width))), int(float(str(height))))
    check_size(size)
    return size


def from_runs(runs: list[int], rows: int, columns: int) -> np.ndarray:
    """A mask from the lengths of its alternating runs, row by row, the first run being background."""
    if sum(runs) != rows * columns or min(runs) < 0:
        raise ValueError(f"a mask's runs cover {sum(runs)} pixels, not {rows * columns}")
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(rows, columns)


def box(left: float, top: float, right: float, bottom: float) -> np.ndarray:
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], np.float64)


def ellipse(x: float, y: float, x_radius: float, y_radius: float) -> np.ndarray:
    turns = np.arange(64) * (2 * np.pi / 64)
    return np.column_stack([x + x_radius * np.cos(turns), y + y_radius * np.sin(turns)])


def rotated(points: np.ndarray, degrees: float, around: np.ndarray) -> np.ndarray:
    """Clockwise on screen."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return (points - around) @ np.array([[cos, sin], [-sin, cos]]) + around
