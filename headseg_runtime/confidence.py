"""How likely an outline is to be right."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import polar
from .evidence import NEUTRAL, Evidence
from .image import geometry
from .image.frame import Frame
from .image.lab import unit_lab
from .image.pixels import smoothed
from .image.pyramid import Pyramid
from .parts import Part
from .polar.shape_model import ShapeModel
from .settings import PolarSettings

_RADII = 100
# The evidence is asked at every so many angles and radii. That takes a fraction of the time, and ranks heads alike.
_SPARSE = np.s_[::4, ::2]
_PER_MISFIT = 0.1
# In units: the square around the head in which a blob is looked for, a cell of it, and a little over a blob's radius.
_SPAN, _CELL, _BLOB = 8.0, 0.08, 0.25


# Each takes a grid of the photo's points, or the map and the size of a picture of it.
type AtPoints = Callable[[np.ndarray], np.ndarray]
type OnPicture = Callable[[np.ndarray, tuple[int, int]], np.ndarray]


def confidence(photo: Pyramid, frame: Frame, evidence: Evidence, shapes: ShapeModel) -> float:
    """The IoU that the evidence expects for its claim, lowered for a shape that is unlike a head's."""

    def chance_at(grid: np.ndarray) -> np.ndarray:
        step = polar.cell_length(_cells_of(shapes)) * frame.unit
        return evidence.probability(grid, unit_lab(photo.sample(grid, step=step)))

    return float(confidence_from(lambda grid: evidence.claim.at(grid) > NEUTRAL, chance_at, photo.size, frame, shapes))


def worst_doubt(photo: Pyramid, frame: Frame, evidence: Evidence, *, knows_parts: bool) -> float:
    """The greatest share of a blob's area that the evidence expects to get wrong. Doubt about the neck is no blob."""

    def chance_on(to_photo: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        return evidence.probability(geometry.pixel_grid(to_photo, size), unit_lab(photo.warp(to_photo, size)))

    return float(doubt_from(chance_on, evidence.parts if knows_parts else None, photo.size, frame))


def confidence_from(
    is_head_at: AtPoints, chance_at: AtPoints, photo_size: geometry.Size, frame: Frame, shapes: ShapeModel
) -> Any:
    cells = _cells_of(shapes)
    grid = polar.photo_grid(frame, cells)
    known, is_head = geometry.is_inside(grid, photo_size), is_head_at(grid)
    misfit = shapes.misfit(*polar.radii_of(is_head, known, cells))
    chance, is_head, areas = chance_at(grid[_SPARSE]), is_head[_SPARSE], (known * np.arange(0.5, _RADII))[_SPARSE]
    overlap, union = (areas * chance * is_head).sum(), (areas * np.maximum(chance, is_head)).sum()
    return overlap / np.maximum(union, 1e-9) * np.exp(-_PER_MISFIT * misfit)


def doubt_from(chance_on: OnPicture, parts_on: OnPicture | None, photo_size: geometry.Size, frame: Frame) -> Any:
    size = (round(_SPAN / _CELL),) * 2
    to_photo = frame.to_photo @ geometry.scaling(_CELL, (frame.centre - _SPAN / 2, -_SPAN / 2))
    chance = chance_on(to_photo, size)
    doubt = np.minimum(chance, 1 - chance) * geometry.is_inside(geometry.pixel_grid(to_photo, size), photo_size)
    if parts_on:
        doubt = doubt * (parts_on(to_photo, size) != Part.neck)
    return smoothed(doubt, _BLOB / _CELL).max()


def _cells_of(shapes: ShapeModel) -> PolarSettings:
    return PolarSettings(angles=len(shapes.mean), radii=_RADII)
