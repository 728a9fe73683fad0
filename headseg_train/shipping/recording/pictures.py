"""The runtime's maps and warps in ONNX."""

from typing import Any

import numpy as np

from headseg_runtime.image import geometry
from headseg_runtime.support.portable import count_to, fold

from .dtypes import checked
from .tensor import Tensor, has_tensor, joined, number, op, stands_in_for, tensor, whole

# Takes (the x axis, the origin, 1) to the entries of a similarity's matrix.
_SIMILARITY = np.stack(
    [geometry.similarity(row[:2], row[2:4]) * [[1], [1], [row[4]]] for row in np.eye(5)], axis=-1
).reshape(9, 5)
# For each entry of a 3 x 3 matrix's adjugate, the entries a, b, c and d of which it is ab - cd.
_ADJUGATE = np.array(
    [
        [[3 * ((column + down) % 3) + (row + right) % 3 for column in range(3)] for row in range(3)]
        for down, right in ((1, 1), (2, 2), (1, 2), (2, 1))
    ]
)
_GRID = np.mgrid[-1:1:9j, -1:1:9j].reshape(2, -1).T


class Scaling(Tensor):
    """A map that does not turn. A warp by it can go row by row and column by column, which is four times as fast."""

    def __init__(self, factor: Any, origin: Any) -> None:
        super().__init__(_similarity(factor * np.array([1, 0]), origin).value)
        self.factor, self.origin = factor, number(origin)


@stands_in_for(geometry.scaling)
def _scaling(factor: Any, origin: Any = (0, 0)) -> Tensor:
    return Scaling(factor, origin)


@stands_in_for(geometry.similarity)
def _similarity(x_axis: Any, origin: Any) -> Tensor:
    return (_SIMILARITY @ joined([x_axis, origin, [1]])).reshape(3, 3)


@stands_in_for(geometry.inverse)
def _inverse(matrix: Tensor) -> Tensor:
    a, b, c, d = matrix.reshape(9)[_ADJUGATE]
    adjugate = a * b - c * d
    return adjugate / (matrix[0] @ adjugate[:, 0])


@stands_in_for(geometry.length)
def _length(vectors: Tensor) -> Tensor:
    return op(
        "ReduceL2", number(vectors if vectors.dims[-1] == 2 else vectors[..., :2]), axes=[vectors.ndim - 1], keepdims=0
    )


@stands_in_for(geometry.scale_of)
def _scale_of(matrix: Tensor) -> Any:
    return abs(matrix.factor) if isinstance(matrix, Scaling) else _length(matrix[:2, 0])


@stands_in_for(geometry.transform)
def _transform(matrix: Any, points: Any) -> Tensor:
    return checked(points, np.float32) @ matrix[:2, :2].T + matrix[:2, 2]


@stands_in_for(geometry.warp)
def _warp(image: Any, to_image: Any, size: Any, *, outside: float | None = None) -> Tensor:
    planes = checked(image, np.float32, 2)[None]
    if outside is None:
        return warped(planes, to_image, size)[0]
    return warped(planes - outside, to_image, size, zero_outside=True)[0] + outside


@stands_in_for(geometry.middle_of)
def _middle_of(points: Tensor) -> Tensor:
    """The best place on a grid, again and again on a finer one around it."""
    low, high = points.min(axis=0), points.max(axis=0)
    centre, extent = (low + high) / 2, (high - low).max() + 1e-6
    offsets = ((points - centre) / extent).T

    def refine(middle: Any, share: Any) -> tuple[Any, bool]:
        tried = middle + _GRID * share
        # The squares of the distances as a product, which is ten times as fast as their differences.
        squares = ((offsets * offsets).sum(axis=0) - 2 * tried @ offsets).max(axis=1) + (tried * tried).sum(axis=1)
        return tried[(-squares).argmax()], False

    return centre + extent * fold(refine, 0.5 ** np.arange(1, 11), np.zeros(2))


@stands_in_for(geometry.sample)
def _sample(image: Tensor, points: Tensor) -> Tensor:
    if tensor(image).ndim == 2:
        return _sample(tensor(image)[..., None], points)[..., 0]
    planes = checked(image, np.float32, 3).transpose(2, 0, 1)
    return sampled(planes, checked(points, np.float32, 3) * (2 / size_of(planes)) - 1, "border").transpose(1, 2, 0)


@stands_in_for(geometry.resized)
def _resized(planes: Tensor, size: Any) -> Tensor:
    planes = checked(planes, np.float32, 3)
    dims = (1, len(planes), *_fixed(size))
    if dims[1:] == planes.dims and None not in dims:
        return planes
    shape = whole(joined([dims[:2], number(size)[::-1]])) if has_tensor(size) else whole(dims)
    return op("Resize", planes[None], None, None, shape, mode="linear", dims=dims).without_batch()


def size_of(picture: Tensor) -> Any:
    """Of its last two axes."""
    return number(op("Shape", picture))[:-3:-1] if None in picture.dims[-2:] else np.array(picture.dims[:-3:-1])


def warped(planes: Any, to_planes: Any, size: Any, *, zero_outside: bool = False) -> Tensor:
    """(planes, height, width), bilinearly."""
    if isinstance(to_planes, Scaling):
        return rescaled(planes, to_planes.factor, to_planes.origin, size, zero_outside=zero_outside)
    across, down, origin = to_planes[:2].T * (2 / size_of(planes)) - np.array([[0], [0], [1]])
    columns, rows = (count_to(side)[:, None] + 0.5 for side in size)
    # As one product of matrices. Broadcasting over pairs of numbers is several times slower.
    lines = np.stack([(columns * 0 + down).reshape(-1), (columns * across + origin).reshape(-1)])
    points = np.concatenate([rows, rows * 0 + 1], axis=1) @ lines
    if not zero_outside:
        # GridSample can repeat the border itself, but then takes four times as long.
        furthest = (columns * 0 + (1 - 1 / size_of(planes))).reshape(-1)
        points = np.minimum(np.maximum(points, -furthest), furthest)
    return sampled(planes, points.reshape(size[1], size[0], 2), "zeros")


def looked_up(plane: Any, to_photo: Any, points: Any) -> Any:
    """Bilinear values at a grid of the photo's points, and 0 beyond the plane."""
    own = geometry.transform(geometry.inverse(to_photo), points)
    return sampled(number(plane)[None], own * (2 / size_of(plane)) - 1, "zeros")[0]


def rescaled(
    planes: Tensor, step: Any, origin: Any, size: Any, *, zero_outside: bool = False, mode: str = "linear"
) -> Tensor:
    """Its pixel (x, y) shows the place `origin + step * (x, y)`."""
    dims, size = (1, len(planes), *_fixed(size)), np.floor(number(size))
    first = origin + (step / 2 - 0.5)
    last = first + step * (size - 1)
    # Resize cannot reach beyond its input, and ignores where to look if that has the length of its output.
    before = np.ceil(np.maximum(-np.minimum(first, last), 0)) + 1
    length = before + np.ceil(np.maximum(np.maximum(first, last) + 2, size_of(planes)))
    length = length + (length == size)
    pads = joined([[0, 0], before[::-1], [0, 0], (length - before - size_of(planes))[::-1]])
    padded = op(
        "Pad", planes[None], whole(pads), mode="constant" if zero_outside else "edge", dims=(*dims[:2], None, None)
    )
    start, end = (((place + before) / (length - 1))[::-1] for place in (first, last))
    region, shape = joined([[0, 0], start, [1, 1], end]), whole(joined([dims[:2], size[::-1]]))
    how = {"mode": mode, "coordinate_transformation_mode": "tf_crop_and_resize"}
    return op("Resize", padded, region, None, shape, dims=dims, **how).without_batch()


def sampled(planes: Any, points: Any, outside: str) -> Any:
    """The points run from -1 to 1 across the picture."""
    grid = tensor(points)[None]
    dims = (1, len(planes), *grid.dims[1:3])
    return op("GridSample", planes[None], grid, padding_mode=outside, dims=dims).without_batch()


def _fixed(size: Any) -> tuple[int | None, int | None]:
    """The height and the width, if they are the same for every photo."""
    return (None, None) if has_tensor(size) else (int(size[1]), int(size[0]))
