import pytest

from tests.drawn import iou
from tests.train.importers.exports import HAIR, MASK, RGB, head_in, imported, parts_in, patch, refusal, write, yolo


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
