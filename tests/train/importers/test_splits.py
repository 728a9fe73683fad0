from pathlib import Path

import pytest

from tests.train.importers.exports import GREY, RGB, coco, imported, outline, photo_of, refusal, ring, write, yolo

POINTS = ";".join(f"{x},{y}" for x, y in outline())
CVAT = "".join(
    f'<image name="a.jpg" subset="{split}" width="256" height="256"><polygon label="head" points="{POINTS}"/></image>'
    for split in ("train", "val")
)
COCO = coco(("head", ring()))
LAYOUTS = {
    "Roboflow": ("{}/a.jpg", {"{}/_annotations.coco.json": COCO}),
    "CVAT's COCO": ("images/{}/a.jpg", {"annotations/instances_{}.json": COCO}),
    "CVAT project": ("images/{}/a.jpg", {"annotations.xml": f"<annotations>{CVAT}</annotations>"}),
    "Ultralytics": ("images/{}/a.jpg", {"labels/{}/a.txt": yolo(0), "data.yaml": "names: [head]"}),
    "Roboflow's YOLO": ("{}/images/a.jpg", {"{}/labels/a.txt": yolo(0), "data.yaml": "names: [head]"}),
    "masks in splits": ("{}/images/a.jpg", {"{}/masks/a.png": GREY}),
    "splits in masks": ("images/{}/a.jpg", {"masks/{}/a.png": GREY}),
}


@pytest.mark.parametrize(("photo", "files"), LAYOUTS.values(), ids=LAYOUTS)
def test_splits_become_subfolders_and_keep_their_own_photos(photo, files):
    for split in ("train", "val"):
        for name, content in (files | {photo: RGB}).items():
            write("set/" + name.format(split), content)
    assert imported("set")["written"] == 2
    for split in ("train", "val"):
        assert photo_of(f"out/{split}/a.json") == "set/" + photo.format(split)


def test_a_split_does_not_borrow_the_photo_of_another():
    write("set/train/a.jpg", RGB)
    write("set/train/_annotations.coco.json", COCO)
    write("set/val/_annotations.coco.json", COCO)
    assert imported("set")["without_photo"] == 1


def test_two_exports_in_one_folder_are_not_mixed():
    write("set/old.json", COCO)
    write("set/new.json", COCO)
    assert "name one" in refusal("set")


def test_a_subset_cannot_leave_the_output_folder():
    imported(write("set/annotations.xml", f"<annotations>{CVAT.replace('val', '../..')}</annotations>"))
    assert [path.parts[0] for path in Path().rglob("a.json")] == ["out", "out"]
