"""Which way an outline lies on its photo."""

import numpy as np
import pytest
from PIL import Image

from tests.drawn import iou
from tests.train.importers.exports import (
    MASK,
    RGB,
    coco,
    head_in,
    imported,
    outline,
    refusal,
    ring,
    runs,
    write,
    yolo,
)

# Off centre and not square, so that no two readings agree.
WIDE_RGB = np.pad(RGB, ((0, 60), (0, 130), (0, 0)), "edge")
WIDE = np.pad(MASK, ((0, 60), (0, 130)))
STORED = {2: np.fliplr, 3: lambda pixels: np.rot90(pixels, 2), 6: np.rot90, 7: lambda pixels: np.rot90(pixels)[:, ::-1]}


def disc(x, y, radius):
    rows, columns = np.indices(WIDE.shape)
    return np.hypot(columns - x, rows - y) < radius


def write_photo(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    write("set/images/a.jpg", STORED[orientation](WIDE_RGB), exif=exif, quality=95)


def export(mask):
    return write("set/c.json", coco(("head", runs(mask)), size=mask.shape[::-1]))


@pytest.mark.parametrize("orientation", STORED)
def test_labels_on_the_stored_pixels(orientation):
    write_photo(orientation)
    imported(export(STORED[orientation](WIDE)))
    assert np.array_equal(head_in(), WIDE)


@pytest.mark.parametrize("orientation", [3, 6])
def test_labels_on_the_upright_photo(orientation):
    write_photo(orientation)
    imported(export(WIDE))
    assert np.array_equal(head_in(), WIDE)


def test_upright_labels_stretched_to_the_stored_size():
    write_photo(6)
    stretched = outline(WIDE) / WIDE.shape[::-1] * WIDE.shape
    imported(write("set/c.json", coco(("head", [stretched.ravel().tolist()]), size=WIDE.shape)))
    assert iou(head_in(), WIDE) > 0.98


@pytest.mark.parametrize("mask", [WIDE, np.rot90(WIDE)], ids=["upright", "stored"])
def test_labels_in_shares(mask):
    write_photo(6)
    write("set/labels/a.txt", yolo(0, mask))
    imported("set", "--head", "0")
    assert iou(head_in(), WIDE) > 0.96


def test_a_turn_that_no_exif_explains_is_refused():
    write("set/a.jpg", WIDE_RGB)
    assert "far better turned or mirrored" in refusal(export(WIDE[::-1, ::-1]))


def test_an_outline_on_no_head_is_refused():
    write_photo(3)
    corner = disc(20, 20, 15)
    assert "covers no head, whichever way its EXIF" in refusal(export(corner))


def test_an_outline_of_a_small_part_is_refused():
    write("set/a.jpg", WIDE_RGB)
    row, column = np.argwhere(WIDE).mean(axis=0).astype(int)
    assert "the right class?" in refusal(export(disc(column, row, 7)))


def test_a_photo_without_a_face_is_counted_as_unchecked():
    write("set/a.jpg", np.random.default_rng(0).integers(90, 160, RGB.shape, np.uint8))
    assert imported(write("set/c.json", coco(("head", ring()))))["unchecked"] == 1
