import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.measure import grid_points_in_poly

from headseg_runtime import polar
from headseg_runtime.image import geometry
from headseg_runtime.image.frame import Frame
from headseg_runtime.image.pyramid import Pyramid
from headseg_runtime.image.raster import fill_outline
from headseg_runtime.settings import PolarSettings

EYES = np.array([[40.0, 50.0], [60.0, 50.0]])


def test_a_pixel_covers_from_its_index_to_the_next():
    image = np.array([[0, 10], [20, 30]], np.float32)
    points = np.array([[[0.5, 0.5], [1.0, 0.5], [1.5, 1.5], [9, 9]]])
    assert geometry.sample(image, points).tolist() == [[0, 5, 30, 30]]
    assert geometry.nearest(image, np.array([[[1.01, 0.99], [1.99, 1.01], [2.01, 0.5]]])).tolist() == [[10, 30, 0]]


def test_a_pyramid_keeps_places_and_does_not_alias():
    y, x = np.mgrid[:256, :256] + 0.5
    ramp_and_checks = (x + 50 * (-1) ** (x + y)).astype(np.float32)
    small = Pyramid(ramp_and_checks).warp(geometry.scaling(7, (10, 10)), (30, 30))
    assert np.allclose(small, 10 + 7 * (np.arange(30) + 0.5), atol=0.2)


def test_ray_zero_points_at_the_right_eye_and_turns_to_the_chin():
    grid = polar.photo_grid(Frame.of(EYES), PolarSettings(angles=16, radii=20, reach=2))
    assert np.allclose(grid[0, 4], (59, 50))
    assert np.allclose(grid[4, 4], (50, 59))


def test_a_radius_mislabels_the_fewest_cells():
    rays = ["##.####...#.....", "................", "#####???????????", "###??###........"] * 4
    cells = np.array([list(ray) for ray in rays])
    radii, seen = polar.radii_of(cells == "#", cells != "?", PolarSettings(angles=16, radii=16, reach=16))
    assert radii[:4].tolist() == [7, 0, 5, 8]
    assert seen[:4].tolist() == [True, True, False, True]


def test_the_face_image_unrolls_the_polar_one():
    settings = PolarSettings()
    lower_half_disc = np.zeros((420, 400), np.float32)
    lower_half_disc[:210, :160] = 1
    face = polar.to_face_image(lower_half_disc, settings, 100, 5)
    assert face[50:].sum() == pytest.approx(np.pi * 20**2 / 2, rel=0.02)
    assert face[:49].sum() == 0


@given(st.integers(0, 1000))
def test_filling_agrees_with_scikit_image(seed):
    rng = np.random.default_rng(seed)
    outline = polar.directions(16) * rng.uniform(3, 25, (16, 1)) + rng.uniform(5, 25, 2)
    assert np.array_equal(fill_outline(outline, (32, 28)), grid_points_in_poly((28, 32), outline[:, ::-1] - 0.5))


def test_an_outline_that_overlaps_itself_leaves_no_hole():
    square = geometry.corners(4, 4) + 1
    assert fill_outline(np.vstack([square, square]), (6, 6)).sum() == 16
