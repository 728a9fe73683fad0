"""Frames and warps inside a graph. A point is (2,), and a similarity is its origin and its x axis."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from headseg_runtime.image import geometry
from headseg_runtime.image.pyramid import WIDEST_STEP
from headseg_runtime.support.onnx_net import COLOR_SPREAD, MID_GREY

from .graph import FLOAT, INT, Value, ints


@dataclass(frozen=True)
class Similarity:
    origin: Value
    axis: Value

    @property
    def matrix(self) -> Value:
        """A row of points times this turns and scales them."""
        return self.axis.graph.joined(self.axis, self.axis[1] * -1, self.axis[0]).shaped(2, 2)

    @property
    def scale(self) -> Value:
        return length(self.axis)

    def __call__(self, points: Value | np.ndarray) -> Value:
        return points @ self.matrix + self.origin

    def after(self, scale: Value | float, origin: Value | np.ndarray) -> "Similarity":
        """This map, applied to `point * scale + origin`."""
        return Similarity(self(origin), self.axis * scale)

    def inverse(self) -> "Similarity":
        back = Similarity(self.origin * 0, self.axis * [1, -1] / (self.axis * self.axis).total())
        return Similarity(back(self.origin * -1), back.axis)


def length(vector: Value) -> Value:
    return (vector * vector).total().op("Sqrt")


def size_of(picture: Value, first_axis: int = 2) -> Value:
    """(width, height)."""
    return picture.op("Shape").op("Gather", ints(first_axis + 1, first_axis)).to(FLOAT)


def as_shape(size: Value, before: tuple[int, ...], after: tuple[int, ...] = ()) -> Value:
    """The height and width as whole numbers, between others."""
    numbers = size.graph.joined(*[before][: len(before)], size.op("Gather", ints(1, 0)), *[after][: len(after)])
    # Inside a loop, onnxruntime takes a shape of unknown length for an empty one.
    return numbers.to(INT).shaped(len(before) + 2 + len(after))


@dataclass(frozen=True)
class Grid:
    """The centres of a picture's pixels under a map. Arithmetic on whole arrays of points would be far slower."""

    size: Value
    origin: Value
    across: Value
    down: Value

    @classmethod
    def of(cls, size: Value, to_other: Similarity | None = None) -> "Grid":
        grid = cls(size, *(size.graph.value(vector) for vector in ([0, 0], [1, 0], [0, 1])))
        return grid.under(to_other) if to_other else grid

    def under(self, similarity: Similarity) -> "Grid":
        matrix = similarity.matrix
        return Grid(self.size, similarity(self.origin), self.across @ matrix, self.down @ matrix)

    def scaled(self, factor: Any, shift: Any = 0) -> "Grid":
        return Grid(self.size, self.origin * factor + shift, self.across * factor, self.down * factor)

    def planes(self) -> Value:
        """(1, 2, height, width)."""
        columns, rows = self._steps()
        across, down, origin = (vector.shaped(1, 2, 1, 1) for vector in (self.across, self.down, self.origin))
        return (across * columns + origin) + down * rows.shaped(-1, 1)

    def points(self) -> Value:
        """(1, height, width, 2)."""
        columns, rows = (steps.shaped(-1, 1) for steps in self._steps())
        lines = ((columns * 0 + self.down).shaped(1, -1), (columns * self.across + self.origin).shaped(1, -1))
        graph = self.size.graph
        flat = graph.joined(rows, rows * 0 + 1, axis=1) @ graph.joined(*lines)
        return flat.op("Reshape", as_shape(self.size, (1,), (2,)))

    def within(self, size: Value) -> Value:
        """1 where a point lies in a picture of this size."""
        reach = self.scaled(2 / size, -1).planes().op("Abs")
        return (reach.part(1, 0, 1).op("Max", reach.part(1, 1)) < 1).to(FLOAT)

    def _steps(self) -> list[Value]:
        return [self.size.graph.op("Range", 0.5, self.size[axis].shaped(), 1.0) for axis in (0, 1)]


def sampled(picture: Value, grid: Grid, *, outside: str = "border") -> Value:
    return picture.op("GridSample", grid.scaled(2 / size_of(picture), -1).points(), padding_mode=outside)


def resized(picture: Value, size: Value, channels: int) -> Value:
    return picture.op("Resize", None, None, as_shape(size, (1, channels)), mode="linear")


def grown(picture: Value, by: int) -> Value:
    for kernel in ((1, 2 * by + 1), (2 * by + 1, 1)):
        picture = picture.op("MaxPool", kernel_shape=kernel, pads=[side // 2 for side in kernel] * 2)
    return picture


def halved(picture: Value) -> Value:
    return picture.op("AveragePool", kernel_shape=(2, 2), strides=(2, 2))


def box_around(points: Value, size: Value, margin: Value | float) -> tuple[Value, Value]:
    """The corners of whole pixels in a picture of this size, and never an empty box."""
    low, high = (points.op(kind, axes=[0], keepdims=0) for kind in ("ReduceMin", "ReduceMax"))
    low = (low - margin).op("Floor").clipped(0, size - 1)
    return low, (high + margin).op("Ceil").clipped(low + 1, size)


def piece_of(photo: Value, low: Value, high: Value) -> Value:
    """`photo` is bytes, (1, height, width, 3)."""
    return photo.op("Slice", low.to(INT), high.to(INT), ints(2, 1))


def color_planes(photo: Value) -> Value:
    return (photo.op("Transpose", perm=(0, 3, 1, 2)).to(FLOAT) - MID_GREY) * (1 / COLOR_SPREAD)


def warped(photo: Value, to_photo: Similarity, size: Value, *, outside: str) -> Value:
    """`Pyramid.warp`, as colour planes. The work follows the result's size, not the photo's."""
    graph, whole = photo.graph, size_of(photo, 1)
    halvings = ((to_photo.scale / WIDEST_STEP).op("Log") / np.log(2)).op("Ceil").op("Max", 0)
    shrink = graph.op("Pow", 2, halvings.op("Min", (whole.total("ReduceMin").op("Log") / np.log(2)).op("Floor")))
    low, high = box_around(to_photo(size * geometry.corners(1, 1)) / shrink, (whole / shrink).op("Floor"), 2)
    piece = piece_of(photo, low * shrink, high * shrink)

    def averaged() -> list[Value]:
        # Exact for up to two halvings. Beyond that, 16 of a cell's pixels stand for all.
        return [
            halved(color_planes(piece.op("Resize", None, None, as_shape(2 * (high - low), (1,), (3,)), mode="linear")))
        ]

    [level] = graph.either(shrink > 1.5, [FLOAT], averaged, lambda: [color_planes(piece)])
    return sampled(level, Grid.of(size, to_photo).scaled(1 / shrink, low * -1), outside=outside)


def enlarged(picture: Value, factor: Value, size: Value, mode: str = "linear") -> Value:
    """Cut to `size`, which it must reach."""
    # A trifle more than is needed, so that rounding down cannot leave it short.
    scales = picture.graph.joined([1, 1], factor * [1, 1] + 0.01 / size_of(picture).total("ReduceMin"))
    return picture.op("Resize", None, scales, mode=mode).op("Slice", ints(0, 0), size.to(INT), ints(3, 2))
