"""Which picture is the photo, and which the mask."""

import numpy as np
import pytest

from tests.commands import train
from tests.train.importers.exports import (
    GREY,
    HAIR,
    IDS,
    MASK,
    RGB,
    coco,
    head_in,
    imported,
    indexed,
    photo_of,
    refusal,
    runs,
    write,
)

NAMES = "_background_\nface\nhair\nnose"
LABELMAP = "# label:color_rgb:parts:actions\nbackground:0,0,0::\nface:128,0,0::\nhair:0,128,0::\nnose:128,128,0::\n"
COLORS = indexed(IDS).convert("RGB")
INSTANCES = indexed(HAIR.astype(np.uint8))
PREVIEW = RGB // 2 + np.asarray(COLORS) // 2
LAYOUTS = {
    "CVAT's masks": (
        "JPEGImages/a.jpg",
        {"labelmap.txt": LABELMAP, "SegmentationClass/a.png": COLORS, "SegmentationObject/a.png": INSTANCES},
    ),
    "VOC": (
        "JPEGImages/a.jpg",
        {"labelmap.txt": LABELMAP, "SegmentationClass/a.png": indexed(IDS), "Annotations/a.xml": "<annotation/>"},
    ),
    "labelme's VOC": (
        "JPEGImages/a.jpg",
        {
            "class_names.txt": NAMES,
            "SegmentationClass/a.png": indexed(IDS),
            "SegmentationClassVisualization/a.jpg": PREVIEW,
        },
    ),
    "labelme's folder": (
        "a/img.png",
        {"a/label_names.txt": NAMES, "a/label.png": indexed(IDS), "a/label_viz.png": PREVIEW},
    ),
    "Roboflow": ("a.jpg", {"_classes.csv": "0, background\n1, face\n2, hair\n3, nose", "a_mask.png": IDS}),
    "Figaro": ("Original/a.jpg", {"GT/a-gt.pbm": MASK}),
    "any names": ("zwei/a.png", {"eins/a.png": GREY}),
}


@pytest.mark.parametrize(("photo", "files"), LAYOUTS.values(), ids=LAYOUTS)
def test_layouts(photo, files):
    for name, content in (files | {photo: RGB}).items():
        write(f"set/{name}", content)
    assert imported("set")["written"] == 1
    assert photo_of() == f"set/{photo}"
    assert np.array_equal(head_in(), MASK)


def test_an_export_without_photos_names_none():
    for name, content in LAYOUTS["CVAT's masks"][1].items():
        write(f"set/{name}", content)
    assert imported("set")["without_photo"] == 1
    assert np.array_equal(head_in(), MASK)


@pytest.mark.parametrize("mask", [GREY, COLORS, indexed(IDS)], ids=["grey", "colours", "palette"])
def test_a_mask_with_the_name_of_a_missing_photo_is_not_taken_for_it(mask):
    write("set/masks/a.png", mask)
    write("set/c.json", coco(("head", runs(MASK)), name="a.png"))
    assert "mask" in refusal("set")


def test_a_mask_with_the_photos_name_is_no_rival():
    write("set/masks/a.png", COLORS)
    write("set/images/a.png", RGB)
    imported(write("set/c.json", coco(("head", runs(MASK)), name="a.png")))
    assert photo_of() == "set/images/a.png"


def test_photos_alone_are_not_masks():
    write("set/a.png", RGB)
    assert "holds no masks" in refusal("set")


def test_a_second_mask_of_a_photo_is_named():
    write("set/images/a.jpg", RGB)
    write("set/anna/a.png", GREY)
    write("set/ben/a.png", GREY)
    assert "has a second mask" in train("import", "set", "--out", "out", status=2)
