"""The runtime's operations on masks in ONNX."""

from typing import Any

import numpy as np

from headseg_runtime.image import geometry, masks, patch
from headseg_runtime.support.portable import count_to, fold

from .dtypes import checked
from .pictures import rescaled
from .tensor import STAND_INS, NotRecordableError, Tensor, ints, joined, number, op, stands_in_for, whole

# OpenCV's Gaussian of one pixel.
_BELL = np.exp(-(np.arange(-4, 5) ** 2) / 2) / np.exp(-(np.arange(-4, 5) ** 2) / 2).sum()
_FAR = 1e6
# So many that a hull lies less than a thousandth of its size inside the true one.
_DIRECTIONS = np.array([[np.cos(turn), np.sin(turn)] for turn in np.linspace(0, 2 * np.pi, 120, endpoint=False)])
# Distances are found on cells, of which their reach spans at most this many.
_MOST_STEPS = 48

STAND_INS[masks.running_lead] = lambda ayes, noes: np.cumsum(number(ayes) - number(noes), axis=1)


@stands_in_for(masks.brightest_near)
def _brightest_near(image: Any, by: int) -> Tensor:
    if isinstance(by, Tensor):
        raise NotRecordableError("`brightest_near` must reach as far in every photo")
    planes = checked(number(image), np.float32, 2)[None, None]
    pooled = op("MaxPool", planes, kernel_shape=[2 * int(by) + 1] * 2, pads=[int(by)] * 4)
    return pooled.without_batch(2).astype(image.dtype)


@stands_in_for(masks.grown)
def _grown(mask: Tensor, by: Any) -> Tensor:
    area = number(checked(mask, np.bool_, 2))
    if not isinstance(by, Tensor):
        return _brightest_near(area, by) > 0
    # MaxPool's reach must be fixed, so bands of ones add up the neighbours.
    down, across = (np.abs(count_to(side)[:, None] - number(count_to(side))) <= by for side in mask.shape)
    return down @ area @ across > 0


@stands_in_for(masks.blurred)
def _blurred(image: Tensor) -> Tensor:
    padded = op("Pad", checked(image, np.float32, 2), whole([len(_BELL) // 2] * 4), mode="reflect")
    return op("Conv", padded[None, None], np.outer(_BELL, _BELL)[None, None]).without_batch(2)


@stands_in_for(masks.convex_area)
def _convex_area(polygon: Tensor, size: Any) -> Tensor:
    """Each edge bounds each row on the left or on the right. It may differ from OpenCV's by a pixel along the edge."""
    edges = polygon[np.roll(np.arange(len(polygon)), -1)] - polygon
    (x, y), (across, down) = polygon.T, edges.T
    columns, rows = (count_to(side) + 0.5 for side in size)
    # Each edge moves outwards by half a pixel, to take in the pixels that it touches.
    bounds = x + ((rows[:, None] - y) * across + geometry.length(edges) / 2) / np.where(down == 0, 1 / _FAR, down)
    left, right = np.where(down < 0, bounds, -_FAR).max(axis=1), np.where(down < 0, _FAR, bounds).min(axis=1)
    return (columns >= left[:, None]) & (columns <= right[:, None])


@stands_in_for(masks.pieces_with)
def _pieces_with(mask: Tensor, seeds: Tensor) -> Tensor:
    """Floods whole runs of pixels, along rows and columns in turn."""
    area = number(checked(mask, np.bool_, 2))
    # The pixels of a run have the same number of gaps before them.
    runs, blank = [whole(op("CumSum", 1 - area, whole(axis), exclusive=1)) for axis in (0, 1)], area * 0

    def sweep(before: Tensor, _: Any) -> tuple[Tensor, Tensor]:
        after = _brightest_near(before, 1) * area
        for axis in (1, 0):
            counts = op("ScatterElements", blank, runs[axis], after, axis=axis, reduction="add")
            after = np.minimum(op("GatherElements", counts, runs[axis], axis=axis), area)
        return after, after.sum() >= (after.sum() > before.sum()) * area.sum()

    # Each sweep but the last floods a pixel at least.
    return fold(sweep, count_to(area.sum()), checked(seeds, np.bool_, 2) * area) > 0


@stands_in_for(patch.tight_corners)
def _tight_corners(mask: Tensor) -> Tensor:
    lines = [op("ReduceMax", mask.astype(np.uint8), axes=[axis], keepdims=0) for axis in (0, 1)]
    ends = joined([op("ArgMax", line, select_last_index=last) + last for last in (0, 1) for line in lines])
    return ends.reshape(2, 2) * lines[0].max()


@stands_in_for(masks.hull_of)
def _hull_of(mask: Tensor) -> Tensor:
    """Of the first and last pixels of the rows, those that lie furthest in each direction."""
    levels, rows = checked(mask, np.bool_, 2).astype(np.uint8), count_to(mask.shape[0])
    has_any = number(op("ReduceMax", levels, axes=[1], keepdims=0))
    ends = (op("ArgMax", levels, axis=1, keepdims=0, select_last_index=last) for last in (0, 1))
    points = np.concatenate([np.stack([number(end), rows], axis=1) for end in ends])
    furthest = (_DIRECTIONS @ points.T + (np.concatenate([has_any] * 2) - 1) * _FAR).argmax(axis=1)
    return points[furthest][np.zeros(len(_DIRECTIONS)) < has_any.max()]


@stands_in_for(masks.averaged)
def _averaged(image: Tensor, by: Any) -> Tensor:
    for _ in range(2):
        pads = whole(number((by + 1, 0, by, 0)))
        sums = np.cumsum(op("Pad", image, pads, mode="edge", dims=(None, None)), axis=0)
        image = ((_rows(sums, 2 * by + 1, image.shape[0]) - _rows(sums, 0, image.shape[0])) / (2 * by + 1)).T
    return image


@stands_in_for(masks.distance_to)
def _distance_to(mask: Tensor, reach: Any) -> Tensor:
    """The square of a distance is the least of a sum, first over rows and then over columns."""
    size, cell = number(mask.shape[::-1]), np.ceil(number(reach) / _MOST_STEPS)
    steps, cells = np.ceil(reach / cell), np.ceil(size / cell)
    far = 4 * steps * steps
    # Each cell holds its square less `far`, so that 0 can stand for all beyond the picture.
    squares = -far * rescaled(number(mask)[None], cell, np.zeros(2), cells, mode="nearest")[0]
    for _ in range(2):
        padded, height = op("Pad", squares, whole(steps * np.array([1, 0, 1, 0])), dims=(None, None)), squares.shape[0]

        def try_shift(least: Any, shift: Any, padded: Any = padded, height: Any = height) -> tuple[Any, bool]:
            return np.minimum(least, _rows(padded, shift, height) + (shift - steps) * (shift - steps)), False

        squares = fold(try_shift, count_to(2 * steps + 1), squares).T
    # The nearest cell of the mask lies a little deeper than its nearest pixel.
    return rescaled(np.sqrt(squares + far)[None] * cell - (cell - 1) / 4, 1 / cell, np.zeros(2), size)[0]


def _rows(image: Any, first: Any, count: Any) -> Tensor:
    return op("Slice", image, whole([first]), whole([first + count]), ints(0), dims=(None, None))
