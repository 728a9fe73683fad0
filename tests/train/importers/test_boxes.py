"""A box is no outline, however a tool writes it."""

import cv2
import numpy as np
import pytest

from tests.drawn import iou
from tests.train.importers.exports import (
    MASK,
    RGB,
    coco,
    head_in,
    imported,
    parts_in,
    refusal,
    ring,
    runs,
    studio,
    write,
    yolo,
)

UPRIGHT = np.array([[60, 30], [190, 30], [190, 220], [60, 220]])
BOXES = {
    "upright": UPRIGHT,
    "closed": UPRIGHT[[0, 1, 2, 3, 0]],
    "with midpoints": np.stack([UPRIGHT, (UPRIGHT + np.roll(UPRIGHT, -1, axis=0)) // 2], axis=1).reshape(-1, 2),
    "turned": cv2.boxPoints(((125, 125), (130, 190), 20)).round().astype(int),
    "turned and cut at the edge": cv2.boxPoints(((125, 105), (130, 210), 20)).round().astype(int).clip(0),
}


@pytest.fixture(autouse=True)
def photo(own_folder):
    write("set/images/a.jpg", RGB)


def filled_in(corners):
    return cv2.fillPoly(np.zeros(MASK.shape, np.uint8), [corners.astype(np.int32)], (1,)) > 0


def yolo_line(corners):
    return " ".join(map(str, [0, *(corners / 256).ravel()])) + "\n"


def as_yolo(corners):
    return write("set/labels/a.txt", yolo_line(corners)).parent


def as_coco(corners):
    return write("set/c.json", coco(("head", [corners.ravel().tolist()])))


def as_cvat(corners):
    polygon = f'<polygon label="head" points="{";".join(f"{x},{y}" for x, y in corners)}"/>'
    return write(
        "set/c.xml", f'<annotations><image name="a.jpg" width="256" height="256">{polygon}</image></annotations>'
    )


def as_label_studio(corners):
    return write(
        "set/c.json", studio("polygonlabels", {"points": (corners / 2.56).tolist(), "polygonlabels": ["head"]})
    )


def as_runs(corners):
    return write("set/c.json", coco(("head", runs(filled_in(corners)))))


def as_mask(corners):
    return write("set/masks/a.png", filled_in(corners)).parent


@pytest.mark.parametrize("corners", BOXES.values(), ids=BOXES)
@pytest.mark.parametrize("export", [as_yolo, as_coco, as_cvat, as_label_studio, as_runs, as_mask])
def test_boxes_alone_are_refused(export, corners):
    write("set/classes.txt", "head" if export is as_yolo else "")
    assert "only boxes" in refusal(export(corners))


@pytest.mark.parametrize("keypoints", ["0.42 0.45 0.58 0.45 0.5 0.7", "0.42 0.45 2 0.58 0.45 2 0.5 0.7 1"])
def test_boxes_with_keypoints_are_refused(keypoints):
    write("set/labels/a.txt", f"0 0.5 0.5 0.5 0.75 {keypoints}")
    write("set/data.yaml", f"names: [head]\nkpt_shape: [3, {len(keypoints.split()) // 3}]")
    assert "only boxes" in refusal("set")


@pytest.mark.parametrize("corners", [UPRIGHT, BOXES["turned"]], ids=["upright", "turned"])
def test_of_a_box_and_an_outline_the_outline_counts(corners):
    write("set/labels/a.txt", yolo(0) + yolo_line(corners))
    imported("set", "--head", "0")
    assert iou(head_in(), MASK) > 0.98


def test_a_part_with_four_corners_is_kept():
    neck = np.array([[105, 190], [150, 190], [160, 225], [95, 225]])
    imported(write("set/c.json", coco(("head", ring()), ("neck", [neck.ravel().tolist()]))))
    assert iou(parts_in()["neck"], filled_in(neck)) > 0.95
