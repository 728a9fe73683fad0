import pytest

from tests.commands import train
from tests.drawn import iou
from tests.train.importers.exports import (
    HAIR,
    MASK,
    RGB,
    head_in,
    imported,
    parts_in,
    patch,
    photo_of,
    refusal,
    write,
    yolo,
)


@pytest.fixture(autouse=True)
def photo(own_folder):
    write("set/images/a.jpg", RGB)


@pytest.mark.parametrize(
    ("name", "text"),
    [("data.yaml", "names: [dog, head]"), ("data.yaml", "names:\n  0: dog\n  1: head"), ("classes.txt", "dog\nhead\n")],
)
def test_classes_go_by_their_names(name, text):
    write(f"set/{name}", text)
    write("set/labels/a.txt", yolo(0, patch(20, 20, 9)) + "\n" + yolo(1))
    write("set/labels/empty.txt", "")
    report = imported("set")
    assert (report["format"], report["unused_labels"], report["without_head"]) == ("YOLO", ["dog"], 1)
    assert iou(head_in(), MASK) > 0.98


def test_the_yaml_file_as_the_source_with_parts_and_confidences():
    write("set/labels/a.txt", (yolo(0, MASK & ~HAIR) + yolo(1, HAIR)).replace("\n", " 0.93\r\n"))
    imported(write("set/data.yaml", "names: [face, hair]"))
    assert iou(head_in(), MASK) > 0.98
    assert iou(parts_in()["hair"], HAIR) > 0.95


def test_classes_without_names_go_by_number():
    write("set/labels/a.txt", yolo(7))
    assert "its labels are 7" in refusal("set")
    imported("set/labels", "--head", "7")
    assert iou(head_in(), MASK) > 0.98


@pytest.mark.parametrize(
    ("name", "line", "cause"),
    [("a", "0 0.5 0.5 0.4 0.6", "only boxes"), ("a", "0 10 10 90 10 50 90", "from 0 to 1"), ("b", yolo(0), "--images")],
    ids=["boxes", "pixels", "no photo"],
)
def test_refusals(name, line, cause):
    write(f"set/labels/{name}.txt", line)
    assert cause in refusal("set", "--head", "0")


@pytest.mark.parametrize(
    ("folder", "names", "source"),
    [
        ("own", "own/classes.txt", "own"),
        ("data/obj", "data/obj.names", "data"),
        ("data/obj", "data/obj.names", "data/obj"),
    ],
)
def test_labels_beside_their_photos(folder, names, source):
    write(names, "dog\nhead\n")
    for name, text in {"a": yolo(1), "empty": ""}.items():
        write(f"{folder}/{name}.jpg", RGB)
        write(f"{folder}/{name}.txt", text)
    write(f"{folder}/README.txt", "2 photos of heads")
    write(f"{source}/train.txt", f"{folder}/a.jpg\n")
    report = imported(source)
    assert (report["format"], report["written"], report["without_head"]) == ("YOLO", 1, 1)
    assert photo_of() == f"{folder}/a.jpg"
    assert iou(head_in(), MASK) > 0.98


def test_labels_in_a_folder_of_any_name():
    write("set/outlines/a.txt", yolo(0))
    imported("set/outlines", "--head", "0")
    assert iou(head_in(), MASK) > 0.98


def test_each_folder_has_its_own_classes():
    for split, names in {"train": ["head", "dog"], "val": ["dog", "head"]}.items():
        write(f"own/{split}/a.jpg", RGB)
        write(f"own/{split}/a.txt", yolo(names.index("head")))
        write(f"own/{split}/classes.txt", "\n".join(names))
    assert imported("own")["written"] == 2
    assert photo_of("out/val/a.json") == "own/val/a.jpg"


def test_a_broken_label_beside_its_photo_is_named():
    for name, text in {"a": yolo(0), "b": "0 0.5 oops"}.items():
        write(f"own/{name}.jpg", RGB)
        write(f"own/{name}.txt", text)
    assert "b.jpg: not valid YOLO" in train("import", "own", "--out", "out", "--head", "0", status=2)
    assert iou(head_in(), MASK) > 0.98


def test_captions_are_no_labels():
    write("set/images/a.txt", "1 woman, smiling at the camera")
    assert "holds no masks, and is not" in refusal("set")
