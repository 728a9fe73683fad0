import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from headseg_runtime import ArgumentError
from tests.drawn import astronaut, draw_portrait, iou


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


def test_confidence_falls_with_the_evidence(color_segmenter):
    portrait = draw_portrait(100)
    noise = np.random.default_rng(0).integers(0, 256, portrait.rgb.shape, np.uint8)
    good, bad = (color_segmenter.segment(rgb, eyes=portrait.eyes).confidence for rgb in (portrait.rgb, noise))
    assert good > 0.95 > 0.88 > bad
