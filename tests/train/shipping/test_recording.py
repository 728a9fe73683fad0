"""The runtime's primitives, recorded and run in onnxruntime, against the same call on arrays."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from headseg_runtime.image import geometry, masks, patch, pixels
from headseg_runtime.image.pyramid import Pyramid
from headseg_runtime.support.onnx_net import COLOR_SPREAD
from headseg_runtime.support.portable import count_to, either, fold, solved
from headseg_train.shipping.recording.photo import RecordedPhoto
from tests.london import FRONT, labelled
from tests.train.shipping.graphs import as_graph

TABLE = np.random.default_rng(0).normal(size=(6, 5)).astype(np.float32)


def turned_by(table):
    return geometry.similarity(table[0, :2], table[1, :2])


def sum_until_over_one(table):
    return fold(lambda total, row: (total + np.abs(row), total.sum() > 1), table, np.zeros(5))


EXPRESSIONS = {
    "slices": lambda table: table[1:4, ::-1][::2, None, 3],
    "an ellipsis": lambda table: table[None, ..., 2, None],
    "chosen rows": lambda table: table[table[:, 0] > 0],
    "sorted rows": lambda table: table[np.argsort(-table[:, 1])],
    "the best row": lambda table: table[table[:, 2].argmax()],
    "places": lambda table: np.argwhere(table > 0.5),
    "truths": lambda table: ((table > 0) ^ ~(table < 1)).any(axis=1) | (table > -1).all(axis=1),
    "remainders": lambda table: count_to(table.shape[0]) // 4 + count_to(table.shape[0]) % 4,
    "a branch": lambda table: either(table.max() > 9, lambda: table, lambda: table[:2] * 2),
    "a loop that stops": sum_until_over_one,
    "an inverse": lambda table: geometry.transform(geometry.inverse(turned_by(table)), table[:, 3:]),
    "any inverse": lambda table: geometry.inverse(table[:3, :3]),
    "lengths of longer rows": geometry.length,
    "a warp that turns back": lambda table: geometry.warp(
        table, geometry.scaling(table[0, 0] * 0 - 1.5, (6, 5)), (6, 5)
    ),
    "lengths": lambda table: geometry.length(table[:, :2]) * geometry.scale_of(turned_by(table)),
    "pixel centres": lambda table: geometry.pixel_centres(turned_by(table), (4, 3)),
    "sampling": lambda table: geometry.sample(table[:, :4].reshape(6, 2, 2), np.rint(table[None, :, :2] * 8) / 4),
    "warping": lambda table: geometry.warp(table, turned_by(np.rint(table * 4) / 4), (4, 3)),
    "resizing": lambda table: geometry.resized(table[None], (10, 3)),
    "blurring": lambda table: masks.blurred(table),
    "a running sum": lambda table: np.cumsum(table, axis=1) + masks.running_lead(table > 0.5, table < 0),
    "hypotenuses": lambda table: np.hypot(table, table[0]),
    "an equation": lambda table: solved(table.T @ table + np.eye(5), table[0]),
    "a window": lambda table: patch.windowed(table, np.array([-1, 2]), np.array([3, 9])),
    "a tight box": lambda table: patch.tight_corners(table > 1),
    "the box of nothing": lambda table: patch.tight_corners(table > 9),
    "distances": lambda table: masks.distance_to(table > 1.2, 8),
    "local means": lambda table: masks.averaged(table, 1)[1:-1, 1:-1],
    "the brightest": lambda table: masks.brightest_near(table, 1),
    "a fixed growth": lambda table: masks.grown(table > 1, 1),
    "a computed growth": lambda table: masks.grown(table > 1.2, np.ceil(table.max())),
}


@pytest.mark.parametrize("name", EXPRESSIONS)
def test_an_expression_gives_what_numpy_gives(name):
    expected, found = EXPRESSIONS[name](TABLE), as_graph(EXPRESSIONS[name], ("rows", 5))(TABLE)
    assert found.shape == expected.shape
    assert np.allclose(found, expected, atol=1e-4)


@pytest.fixture(scope="module")
def flood():
    return as_graph(lambda levels: masks.pieces_with(levels > 0, levels > 8))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    levels=arrays(
        np.int8, array_shapes(min_dims=2, max_dims=2, max_side=14), elements=st.integers(-7, 9), fill=st.nothing()
    )
)
def test_flooding_finds_the_same_pieces(flood, levels):
    assert np.array_equal(flood(levels), masks.pieces_with(levels > 0, levels > 8))


def test_flooding_follows_a_long_and_winding_piece(flood):
    levels = np.zeros((601, 5), np.int8)
    levels[::2], levels[1::4, -1], levels[3::4, 0], levels[0, 0] = 1, 1, 1, 9
    assert np.array_equal(flood(levels), levels > 0)


@pytest.mark.parametrize("axis", [(1, 0), (0.8, 0.6), (0, -1), (-0.5, 0.1)])
def test_a_convex_area_differs_only_along_its_edge(axis):
    polygon = geometry.transform(geometry.similarity(axis, (40, 35)), geometry.corners(50, 30) - (25, 15))
    found, expected = (
        as_graph(lambda corners: masks.convex_area(corners, (80, 60)), (4, 2))(polygon),
        masks.convex_area(polygon, (80, 60)),
    )
    assert found[masks.shrunk(expected, 1)].all() and not found[~masks.grown(expected, 1)].any()


@pytest.mark.parametrize("grey_outside", [False, True])
@pytest.mark.parametrize("step", [0.4, 1, 2.2, 5])
@pytest.mark.parametrize("is_turned", [False, True])
def test_a_warp_of_a_photo(step, is_turned, grey_outside):
    def planes(photo):
        corner = geometry.corners(*photo.size)[2] * 0 + np.array([60 - 30 * step, 90.3])
        to_photo = (
            geometry.similarity((0.8 * step, -0.6 * step), corner) if is_turned else geometry.scaling(step, corner)
        )
        return photo.color_planes(to_photo, (64, 48), grey_outside=grey_outside)

    rgb = labelled(FRONT)[0][:251, :233]
    found = as_graph(lambda image: planes(RecordedPhoto(image)), ("height", "width", 3), np.uint8)(rgb)
    assert np.abs(found - planes(Pyramid(rgb))).max() * COLOR_SPREAD < 5


def placed(rgba, axis, outside):
    return pixels.resampled_rgba(
        rgba, geometry.similarity(rgba[0, 0, :2] * 0.0 + axis, (-9, 30)), (40, 30), outside=outside
    )


PICTURES = {
    "shifted": lambda rgba: placed(rgba, np.array([1, 0]), 0),
    "shifted, with the edge repeated": lambda rgba: placed(rgba, np.array([1, 0]), None),
    "turned": lambda rgba: placed(rgba, np.array([0.7, 0.4]), 0),
    "shrunk": lambda rgba: placed(rgba, np.array([6.5, 0]), None),
    "thinned": lambda rgba: pixels.thinned(rgba, rgba[..., 0]),
    "mixed": lambda rgba: pixels.mixed(rgba[..., :3], rgba[::-1, :, :3], pixels.alpha_plane(rgba)),
    "lacking": lambda rgba: pixels.lacking(rgba[..., 0], rgba[..., 3]),
    "in front": lambda rgba: pixels.as_rgba(pixels.in_front_of(rgba[::-1], rgba)),
    "in front of RGB": lambda rgba: pixels.as_rgba(pixels.in_front_of(rgba[::-1, :, :3], rgba)),
    "fitted": lambda rgba: pixels.as_rgba(pixels.fitted(rgba, (300, 200))),
    "smoothed": lambda rgba: pixels.smoothed(rgba.astype(np.float32), 2.5)[10:-10, 10:-10],
    "the outermost": lambda rgba: (masks.hull_of(rgba[..., 3] > 0) @ TABLE[:2]).max(axis=0),
    "the middle": lambda rgba: geometry.middle_of(masks.hull_of(rgba[..., 3] > 0)),
}


@pytest.mark.parametrize("name", PICTURES)
def test_an_operation_on_pictures(name):
    alpha = np.clip(30 * (90 - np.hypot(*np.ogrid[-100:151, -70:163])), 0, 255).astype(np.uint8)
    rgba = np.dstack([labelled(FRONT)[0][:251, :233] * (alpha > 0)[..., None], alpha])
    expected, found = PICTURES[name](rgba), as_graph(PICTURES[name], ("height", "width", 4), np.uint8)(rgba)
    assert found.shape == expected.shape and expected.any()
    assert np.abs(found - expected.astype(float)).mean() < 1


@pytest.mark.parametrize("function", [lambda table: table if table.max() > 0 else -table, np.array, len])
def test_what_cannot_be_recorded_is_refused(function):
    with pytest.raises(TypeError, match="either|primitive|fold"):
        as_graph(function)
