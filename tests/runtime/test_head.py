import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from headseg_runtime import ArgumentError
from headseg_runtime.image.photo import Photo
from headseg_runtime.matting.matte import matted
from tests.drawn import astronaut, draw_portrait, iou

# They set the matte's scale, and keep the face out of the picture.
EYES_FAR_BELOW = np.array([[70.0, 400], [130, 400]])


def distance_to_outline(head, point):
    return abs(cv2.pointPolygonTest(head.outline.astype(np.float32), point, True))


@pytest.mark.parametrize("method", ["network", "color"])
@pytest.mark.parametrize("point", [(296, 80), (345, 85), (268, 80)], ids=["near", "far outside", "far inside"])
def test_a_correction_is_passed_through_and_stays_local(segmenter, method, point):
    head = segmenter.segment(astronaut(), method=method)
    before = head.mask.copy()
    corrected = head.through(point)
    assert distance_to_outline(corrected, point) < 0.01
    assert iou(corrected.mask[:, :190], before[:, :190]) > 0.95
    assert np.array_equal(head.mask, before)


def test_a_far_correction_moves_an_area_and_not_a_spike(astronaut_head):
    corrected = astronaut_head.through((335, 85))
    assert (corrected.mask & ~astronaut_head.mask)[:, 315].sum() > 20
    # It has the wall's colour, and the matte must not take it away again.
    assert corrected.alpha[80:90, 300:325].min() == 1


@given(st.lists(st.tuples(st.integers(0, 512), st.integers(0, 512)), min_size=1, max_size=6))
def test_every_correction_holds(astronaut_head, points):
    head = astronaut_head
    for point in points:
        head = head.through(point)
    assert max(distance_to_outline(head, point) for point in points) < 0.01
    assert head.mask.shape == (512, 512)


def test_a_correction_outside_the_photo_is_refused(astronaut_head):
    with pytest.raises(ArgumentError, match="outside 512 x 512"):
        astronaut_head.through((600, 10))


def test_a_cutout_hides_nothing(segmenter, tmp_path):
    exif = Image.Exif()
    exif[0x010F] = "a camera maker"
    Image.fromarray(astronaut()).save(tmp_path / "a.jpg", exif=exif, quality=95)
    head = segmenter.segment(tmp_path / "a.jpg")
    head.cutout().save(tmp_path / "a.png")
    pixels = np.asarray(Image.open(tmp_path / "a.png"))
    assert b"camera" not in (tmp_path / "a.png").read_bytes()
    assert not pixels[pixels[..., 3] == 0].any()
    assert np.array_equal(pixels[..., 3], np.rint(head.alpha * 255))
    assert np.array_equal(pixels[90:150, 200:250, :3], head.photo.image[90:150, 200:250])


def test_reusing_the_array_does_not_change_a_head(segmenter, astronaut_head):
    frame = astronaut().copy()
    head = segmenter.segment(frame)
    frame[:] = 0
    assert np.array_equal(head.cutout(), astronaut_head.cutout())


@pytest.mark.parametrize("scale", [1, 5])
def test_the_matte_recovers_a_soft_edge_without_its_fringe(scale):
    y, x = np.mgrid[: 200 * scale, : 200 * scale] / scale
    alpha = np.clip((62 - np.hypot(x - 100, y - 100) + 1.5 * np.cos(40 * np.arctan2(y - 100, x - 100))) / 5, 0, 1)
    hair, wall = np.array([120, 70, 30]), np.array([20, 220, 60])
    photo = Photo(np.rint(wall + alpha[..., None] * (hair - wall)).astype(np.uint8))
    mask = np.hypot(x - 100, y - 100) < 59.5
    rgba = matted(photo, mask, EYES_FAR_BELOW * scale)
    soft = (alpha > 0.2) & (alpha < 0.8)
    assert np.abs(rgba[..., 3] / 255 - alpha)[soft].mean() < 0.07
    assert np.abs(rgba[soft, :3] - hair).mean() < 8


def test_gaps_in_loose_hair_clear_and_a_cut_through_one_colour_stays_clean():
    mask = np.zeros((200, 200), bool)
    mask[40:160, 40:160] = True
    rgb = np.where(mask[..., None], 30, 230).astype(np.uint8).repeat(3, axis=2)
    rgb[44:48, 90:110] = 230
    rgb[120:] = np.random.default_rng(0).normal((200, 160, 140), 3, (80, 200, 3))
    alpha = matted(Photo(rgb), mask, EYES_FAR_BELOW)[..., 3]
    assert alpha[45, 95:105].max() < 25
    assert (alpha[145:156, 60:140] == 255).all() and not alpha[164:].any()


def test_pale_skin_before_a_white_wall_gets_no_holes():
    rgb, mask = np.full((200, 200, 3), 240, np.uint8), np.zeros((200, 200), bool)
    mask[20:180, 55:145] = True
    rgb[mask] = 30
    rgb[95:115, 60:75] = 240
    assert matted(Photo(rgb), mask, np.array([[70.0, 80], [130, 80]]))[95:115, 60:75, 3].min() == 255


def test_dark_hair_before_a_dark_wall_stays():
    rgb, mask = np.full((200, 200, 3), 20, np.uint8), np.zeros((200, 200), bool)
    mask[40:160, 40:160] = True
    rgb[52:148, 52:148] = (230, 180, 160)
    assert matted(Photo(rgb), mask, EYES_FAR_BELOW)[44:156, 44:156, 3].min() == 255


def test_confidence_falls_with_the_evidence(color_segmenter):
    portrait = draw_portrait(100)
    noise = np.random.default_rng(0).integers(0, 256, portrait.rgb.shape, np.uint8)
    good, bad = (color_segmenter.segment(rgb, eyes=portrait.eyes).confidence for rgb in (portrait.rgb, noise))
    assert good > 0.95 > 0.88 > bad
