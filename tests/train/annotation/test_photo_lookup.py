import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from headseg_runtime.errors import AnnotationError
from headseg_runtime.results.outputs import overlay
from headseg_train.annotation.photo_lookup import PhotoIndex
from tests.commands import ROOT, headseg, train
from tests.london import FRONT, copy_annotated

BUILD = ("build", "--base", "none")


def annotation(folder, image_path):
    Path(folder).mkdir(parents=True, exist_ok=True)
    document = json.loads(FRONT.with_suffix(".json").read_text()) | {"imagePath": image_path}
    Path(folder, "a.json").write_text(json.dumps(document))


def assert_every_command_refuses(*words):
    for command in (BUILD, ("check",), ("eval", "default", "annotations")):
        output = train(*command, status=2)
        assert all(word in output for word in words)
    assert not Path("artifacts").exists()


@pytest.mark.parametrize("named", ["../photos/a.jpg", "../photos/a.png", "a.png"])
@pytest.mark.parametrize("options", [[], ["--output", "mask"], ["--output", "overlay"], ["--background", "white"]])
def test_a_result_of_the_command_is_not_the_photo(named, options):
    annotation("annotations", named)
    headseg("segment", FRONT, "-o", "annotations/a.png", *options)
    assert_every_command_refuses("a.json", "cutout, mask or overlay")


@pytest.mark.parametrize("named", ["../photos/a.png", "a.png"])
@pytest.mark.parametrize("kind", ["cutout", "mask", "overlay"])
def test_nor_is_one_without_the_mark(segmenter, named, kind):
    annotation("annotations", named)
    head = segmenter.segment(FRONT)
    Image.fromarray({"cutout": head.rgba, "mask": head.mask * np.uint8(255), "overlay": overlay(head)}[kind]).save(
        "annotations/a.png"
    )
    assert_every_command_refuses("a.json", kind)


def test_a_portrait_with_a_clear_background_is_a_photo():
    annotation("annotations", "a.png")
    portrait = Image.open(FRONT).convert("RGBA")
    portrait.paste((0, 0, 0, 0), (0, 0, 50, 256))
    portrait.save("annotations/a.png")
    assert train(*BUILD, "--json")["without_photo"] == 0


@pytest.mark.parametrize("named", ["a.jpg", "holiday.jpg"])
def test_a_namesake_is_named_and_not_taken(named):
    annotation("annotations", named)
    Image.open(FRONT).save("annotations/a.png")
    assert_every_command_refuses(f"{named} is not there", "a.png is no proof")


def test_a_missing_photo_is_invalid_and_no_photo_is_not():
    annotation("annotations", "a.jpg")
    assert_every_command_refuses("a.jpg is not there", '"imagePath" to null')
    annotation("annotations", None)
    assert train(*BUILD, "--json")["without_photo"] == 1


def test_the_first_releases_starter_files_still_build():
    shutil.copytree(ROOT / "annotations", "annotations")
    for file in Path("annotations").glob("*.json"):
        file.write_text(json.dumps(json.loads(file.read_text()) | {"imagePath": f"{file.stem}.jpg"}))
    assert train(*BUILD, "--json")["without_photo"] == 100


@pytest.mark.parametrize(("labels", "photos"), [("labels", "images"), ("labels/train", "images/train")])
def test_photos_in_a_sibling_folder(labels, photos):
    annotation(labels, "a.jpg")
    Path(photos).mkdir(parents=True)
    shutil.copy(FRONT, f"{photos}/a.jpg")
    assert train(*BUILD, labels, "--json")["without_photo"] == 0


def test_another_splits_photo_of_that_name_is_not_taken():
    copy_annotated([FRONT], "test")
    annotation("annotations", FRONT.name)
    assert_every_command_refuses("is not there")


@pytest.mark.parametrize(
    "name",
    [
        "0a1b2c3d-Jo_Doe_1.jpg",
        "/data/upload/3/0a1b2c3d-Jo_Doe_1.jpg",
        "https://host/x/Jo%20Doe%20(1).jpg?signature=a.b",
        "/data/local-files/?d=set/Jo%20Doe%20%281%29.jpg",
        "C:\\photos\\JO DOE (1).JPG",
    ],
)
def test_names_that_tools_changed(name):
    assert PhotoIndex([Path("x/Jo Doe (1).jpg"), Path("x/Jo Doe (2).jpg")]).find(name) == Path("x/Jo Doe (1).jpg")


def test_a_doubt_names_the_candidates():
    index = PhotoIndex([Path("x/a.jpg"), Path("y/a.jpg")])
    assert index.find("set/y/a.jpg") == Path("y/a.jpg")
    with pytest.raises(AnnotationError, match="x/a.jpg or y/a.jpg"):
        index.find("a.jpg")


def test_import_takes_no_result_for_a_photo():
    headseg("segment", FRONT, "-o", "images/a.png")
    headseg("segment", FRONT, "-o", "masks/a.png", "--output", "mask")
    assert "cutout, mask or overlay" in train("import", "masks", "--out", "out", status=2)
