"""Brings a head's matte and parts to the photo's size. Only the tiles along the edge need any arithmetic."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from headseg_runtime.image import geometry
from headseg_runtime.image.patch import corners_around, windowed
from headseg_runtime.matting.field import Field, View, alpha_of, own_colors
from headseg_runtime.support.portable import array, count_to

from .recording.control import each
from .recording.photo import flattened
from .recording.pictures import warped
from .recording.pixels import CACHED_PIXELS, to_bytes, with_alpha
from .recording.tensor import ints, joined, number, op, whole

# A tile's side is the second if a cell spans more of the photo's pixels than this, and else the first.
_SIDES, _LARGE_CELL = (8, 16), 5
# Less than this of a cell changes no level of alpha.
_TRIFLE = 1e-3


# The planes of a matte. With shoulders, the last is the share of each cell's alpha that stays.
_LINE, _CONTRAST, _SEEN, _OPAQUE, _FADE = slice(0, 4), slice(4, 7), 7, 8, slice(9, 10)


class Matte(NamedTuple):
    """A `Field` as numbers alone, which one step can hand to the next."""

    matte_planes: Any
    matte_corners: Any
    """Those of the view. The cells begin at the first."""
    matte_cell: Any
    """Its side in the photo's pixels, in a row."""

    @classmethod
    def of(cls, view: View, field: Field, fade: Any = None) -> Matte:
        masks = [~field.is_clear, field.is_opaque] + ([] if fade is None else [number(fade) / 255])
        planes = joined([field.line, field.contrast, *(mask[None] for mask in masks)])
        return cls(planes, np.stack([view.low, view.high]), number([2 * geometry.scale_of(view.to_photo)]))

    def moved(self, motion: Any, photo_size: Any) -> Matte:
        """Where a map of the photo takes it. What the photo's edge cuts still reaches that edge."""
        (low, high), [cell] = self.matte_corners, self.matte_cell
        corners = geometry.transform(motion, low + geometry.corners(*(high - low)))
        new_low, new_high = corners_around(corners, photo_size)
        new_low, new_high = np.where(low > 0, new_low, low), np.where(high < photo_size, new_high, high)
        new_cell = cell * geometry.scale_of(motion)
        to_cells = geometry.inverse(motion @ geometry.scaling(cell, low)) @ geometry.scaling(new_cell, new_low)
        planes = warped(self.matte_planes, to_cells, np.ceil((new_high - new_low) / new_cell))
        return Matte(planes, np.stack([new_low, new_high]), new_cell[None])


class _Axis(NamedTuple):
    """For each row or column of tiles."""

    cells: Any
    """The few cells that it needs."""
    weights: Any
    """Those of each of these cells for each of its pixels."""
    reach: Any
    """1 for each cell of all that has any weight."""


class Tiles:
    """They cover the view. Those that are neither clear nor opaque all over are on the edge."""

    def __init__(self, matte: Matte, photo: Any, is_translucent: Any = False) -> None:
        """A photo that `is_translucent` anywhere has no tile that can be taken for opaque."""
        planes, (self._low, high), [cell] = matte
        self._photo, self._planes = photo, planes
        self._side = side = np.where(cell > _LARGE_CELL, *_SIDES[::-1])
        self._counts = np.ceil((high - self._low) / side)
        self._across, self._down = (_axis(self._counts[n], side, cell, planes.shape[2 - n]) for n in (0, 1))
        solidity = planes[_OPAQUE] * planes[-1] if len(planes) > _FADE.start else planes[_OPAQUE]
        has_soft, has_seen = (
            self._down.reach @ number(some) @ self._across.reach.T > 0
            for some in (solidity < 1 - _TRIFLE, planes[_SEEN] > _TRIFLE)
        )
        has_soft = has_soft | is_translucent
        self._is_opaque = ~has_soft
        self._edge: Any = number(np.argwhere(has_soft & has_seen))

    def alpha(self) -> Any:
        """uint8, of the photo's size."""
        edge = self._on_edge(lambda tiles: self._alpha(self._pixels(self._photo.image, tiles), tiles)[None])
        piece = _repeated(to_bytes(self._is_opaque * 255), self._side, self._counts * self._side)
        return self._in_photo(piece[..., None], edge).reshape(*self._photo.size[::-1])

    def colors(self) -> Any:
        """uint8 RGB of the photo's size, without the old background. It is black far from the head."""

        def colors_of(tiles: Any) -> Any:
            rgb = self._pixels(self._photo.image, tiles)
            return self._own_colors(rgb, self._alpha(rgb, tiles), tiles)

        piece = windowed(self._photo.image, self._low, self._low + self._counts * self._side)
        return self._in_photo(piece, self._on_edge(colors_of))

    def recipe(self, shown: Any = None) -> dict[str, Any]:
        """For the cutout of an RGBA photo, in the colours that are `shown` if those were not looked at.

        A package follows it with plain copies, where the graph would pass over the whole photo several times. The
        cutout has the photo's own pixels in the boxes of `opaque`, and `tiles` at `tile_corners`. All else is 0.
        """

        def rgba_of(tiles: Any) -> Any:
            seen = self._pixels(self._photo.image, tiles)
            alpha = self._alpha(flattened(seen), tiles)
            own = seen if shown is None else self._pixels(shown, tiles)
            return with_alpha(self._own_colors(own[:3], alpha, tiles), np.minimum(alpha[None], own[3:]))

        is_opaque = np.pad(self._is_opaque, [(0, 0), (1, 1)])
        turns = number(np.argwhere(is_opaque[:, 1:] ^ is_opaque[:, :-1]))[:, ::-1].reshape(-1, 2, 2)
        boxes = np.minimum(self._low + (turns + np.array([[0, 0], [0, 1]])) * self._side, self._photo.size)
        corners = self._low + self._edge[:, ::-1] * self._side
        return {"opaque": boxes.reshape(-1, 4), "tiles": self._on_edge(rgba_of), "tile_corners": corners}

    def _on_edge(self, planes_of: Callable[[Any], Any]) -> Any:
        """Bytes (tiles, side, side, planes). The function gets the rows and the columns of some tiles at a time."""
        count = self._edge.shape[0]
        turns = np.maximum(np.ceil(count * self._side * self._side / CACHED_PIXELS), 1)
        length = np.maximum(np.ceil(count / turns), 1)
        batches = windowed(self._edge, np.zeros(2), array((2, turns * length))).reshape(turns, length, 2)
        done = each(lambda tiles: to_bytes(planes_of(tiles.T)).transpose(1, 2, 3, 0), batches)
        done = done.reshape(turns * length, self._side, self._side, done.shape[-1])
        return op("Slice", done, ints(0), whole([count]), dims=done.dims)

    def _alpha(self, rgb: Any, tiles: Any) -> Any:
        alpha = np.clip(alpha_of(self._enlarged(_LINE, tiles), rgb), 0, 255)
        return alpha * self._enlarged(_FADE, tiles)[0] if len(self._planes) > _FADE.start else alpha

    def _own_colors(self, rgb: Any, alpha: Any, tiles: Any) -> Any:
        # Less the half that it adds for a cast, since these are rounded.
        return own_colors(rgb, alpha / 255, self._enlarged(_CONTRAST, tiles)) - 0.5

    def _enlarged(self, planes: slice, tiles: Any) -> Any:
        """(planes, tiles, side, side), bilinearly. It is laid out for two products of matrices for each tile."""
        (rows, columns), (_, height, width) = tiles, self._planes.shape
        numbers, near, side = np.arange(planes.start, planes.stop), self._across.cells.shape[1], self._side
        lines = (self._down.cells[rows][..., None] + numbers * height) * width
        places = lines.reshape(rows.shape[0], -1, 1) + self._across.cells[columns][:, None]
        theirs = op("GatherElements", self._planes.reshape(-1), whole(places.reshape(-1)))
        across = theirs.reshape(rows.shape[0], -1, near) @ self._across.weights[columns].transpose(0, 2, 1)
        both = self._down.weights[rows] @ across.reshape(rows.shape[0], near, -1)
        return both.reshape(-1, side, len(numbers), side).transpose(2, 0, 1, 3)

    def _pixels(self, image: Any, tiles: Any) -> Any:
        """(channels, tiles, side, side). Beyond the photo, its last pixels are repeated."""
        (width, height), (left, top) = self._photo.size, self._low
        rows, columns = tiles[..., None] * self._side + count_to(self._side)
        # As whole numbers, since a float32 cannot count the pixels of a large photo.
        starts = op("Mul", whole(np.minimum(rows + top, height - 1)[..., None]), whole(width))
        places = op("Add", starts, whole(np.minimum(columns + left, width - 1)[:, None]))
        return number(op("Gather", image.reshape(-1, image.shape[2]), places).transpose(3, 0, 1, 2))

    def _in_photo(self, piece: Any, edge: Any) -> Any:
        """The piece that the tiles cover, with those on the edge replaced."""
        side, channels, (rows, columns) = self._side, piece.shape[2], self._edge.T[..., None]
        runs = whole((rows * side + count_to(side)) * self._counts[0] + columns)[..., None]
        new = edge.reshape(edge.shape[0], side, side * channels)
        piece = op("ScatterND", piece.reshape(-1, side * channels), runs, new).reshape(*piece.shape)
        return windowed(piece, -self._low, self._photo.size - self._low)


def _axis(tiles: Any, side: Any, cell: Any, cells: Any) -> _Axis:
    places = np.clip((count_to(tiles * side).reshape(-1, side) + 0.5) / cell - 0.5, 0, cells - 1)
    first, every = np.floor(places[:, :1]), count_to(cells)
    near = first + count_to(np.ceil((side - 1) / cell) + 2)
    weights = np.maximum(1 - np.abs(places[:, :, None] - near[:, None]), 0)
    return _Axis(np.minimum(near, cells - 1), weights, number((every >= first) & (every < places[:, -1:] + 1)))


def _repeated(picture: Any, times: Any, size: Any) -> Any:
    """Each pixel so many times across and down. Picking rows is several times as fast as Resize."""
    for length in size:
        places = np.minimum(np.floor((count_to(length) + 0.5) / times), picture.shape[1] - 1)
        picture = picture.T[places]
    return picture


def enlarged(picture: Any, view: View, photo: Any) -> Any:
    """Bytes in the view, at the photo's size. Beyond the view they are 0."""
    in_box = _repeated(picture, geometry.scale_of(view.to_photo), view.high - view.low)
    return windowed(in_box, -view.low, photo.size - view.low)
