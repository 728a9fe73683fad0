from pathlib import Path

import cv2
import numpy as np
import pytest

from headseg_runtime.labelme.document import read_document
from tests.drawn import iou
from tests.train.importers.exports import GREY, HAIR, IDS, MASK, head_in, imported, indexed, patch, refusal, write

COLORS = np.array([[0, 0, 0], [255, 255, 0], [127, 0, 0], [255, 255, 0], [127, 127, 0]], np.uint8)


def test_a_soft_edge_goes_to_one_of_its_own_two_classes():
    # Half yellow and half black is the colour of class 4.
    ids = np.where(patch(20, 20, 15), 4, IDS)
    write("masks/a.png", cv2.GaussianBlur(COLORS[ids], (0, 0), 1.2))
    assert "classes #000000, #7f0000, #7f7f00, #ffff00;" in refusal("masks")
    report = imported("masks", "--head", "#ffff00,#7f0000")
    assert report["unused_labels"] == ["#7f7f00"]
    assert iou(head_in(), MASK) > 0.98


@pytest.mark.parametrize("pixels", [IDS, IDS * 80, COLORS[IDS]], ids=["numbers", "greys", "colours"])
def test_classes_in_a_jpeg_are_refused(pixels):
    write("masks/a.jpg", pixels)
    assert "JPEG has smeared them" in refusal("masks", "--head", "1-3")


def test_one_colour_in_a_jpeg_is_read():
    write("masks/a.jpg", np.dstack([GREY, GREY // 2, 0 * GREY]))
    imported("masks")
    assert iou(head_in(), MASK) > 0.99


def test_two_names_fit_a_mask_of_0_and_255():
    write("masks/a.png", GREY)
    write("masks/classes.txt", "background\nhead")
    imported("masks")
    assert np.array_equal(head_in(), MASK)


def test_vocs_void_is_unknown():
    write("masks/a.png", indexed(np.where(HAIR, 255, MASK).astype(np.uint8)))
    write("masks/classes.txt", "background\nhead")
    imported("masks")
    assert [shape.label for shape in read_document(Path("out/a.json")).shapes] == ["head", "__ignore__"]
